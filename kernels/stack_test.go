package kernels_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// This file stands alone, so that it compiles quickly under the race detector.

// below calls f under so many small frames.
//
//go:noinline
//go:norace
func below(depth int, f func() bool) bool {
	if depth == 0 {
		return f()
	}
	right := below(depth-1, f)
	return right
}

// A call that hides a pointer from the compiler must survive a move of the stack at each of its steps.
// A new goroutine's stack moves whenever it doubles, and some depth puts each prologue at that edge.
func TestAtEachDepthOfAGrowingStack(t *testing.T) {
	const n = 2100
	depths := 3200
	if testing.Short() {
		depths = 800 // the time is quadratic, and these pass 16 KiB
	}
	x, ones, halves, twos := make([]float64, n), make([]float64, n), make([]kernels.Float16, n), make([]float32, 256)
	for i := range x {
		x[i], ones[i], halves[i] = float64(i+1), 1, kernels.NewFloat16(float32(min(i, 1500)))
	}
	for i := range twos {
		twos[i] = []float32{2, 0.5}[i%2]
	}
	triangle := func(n int) float64 { return float64(n * (n + 1) / 2) }
	sum, order := kernels.Sum[float64](), []int{7, 1, 30, 4, 22, 9, 15, 0, 28, 3, 12, 19, 26, 6, 17, 11, 24, 2}
	list := dtype.Indexed(slices.Repeat([]int{1}, len(order)), order, dtype.Elem())
	odd := dtype.NewView(x, 0, 1, dtype.Vector(100, 1, 2, dtype.Elem()))
	blocks := dtype.NewView(order, 0, 1, dtype.Vector(2, 8, 10, dtype.Elem()))

	firstTwo := kernels.Valid([]byte{0b011 << 2}, 2)
	add := kernels.NewOp(kernels.Commutative, func(l, r float64) float64 { return l + r }).WithIdentity(0)
	double, extreme := kernels.NewAggregator(func(x float64) float64 { return 2 * x }, add), []float64{0x1p1000, 0x1p-1000, 0x1p1000, 0x1p-999}

	calls := map[string]func() bool{
		"Total":        func() bool { return is(kernels.Total(x[:512], sum))(triangle(512)) },
		"long Total":   func() bool { return is(kernels.Total(x, sum))(triangle(n)) },
		"product":      func() bool { return is(kernels.Total(x[:6], kernels.Prod[float64]()))(720) },
		"wide product": func() bool { return is(kernels.Total(twos, kernels.Prod[float32]()))(1) },
		"TotalView":    func() bool { return is(kernels.TotalView(odd, sum))(10000) },
		"NewOp":        func() bool { return is(kernels.Total(x[:70], add))(triangle(70)) },
		"few strided":  func() bool { return is(kernels.TotalView(odd.Sub(0, 10), sum))(100) },
		"blocks":       func() bool { return is(kernels.TotalView(blocks, kernels.Sum[int]()))(205) },
		"Dot":          func() bool { return is(kernels.Dot(x[:512], ones[:512]))(triangle(512)) },
		"long Dot":     func() bool { return is(kernels.Dot(x, ones))(triangle(n)) },
		"ArgMax":       func() bool { return is(kernels.ArgMax(x[:512]))(kernels.Loc[float64]{Value: 512, Index: 511}) },
		"ArgMin":       func() bool { return is(kernels.ArgMin(x[5:]))(kernels.Loc[float64]{Value: 6}) },
		"halves ArgMax": func() bool {
			return is(kernels.ArgMax(halves[:130]))(kernels.Loc[kernels.Float16]{Value: halves[129], Index: 129})
		},
		"rows and columns": func() bool {
			var rows, columns [2]float64
			err := errors.Join(kernels.TotalRows(rows[:], dtype.Slice(x[:8]), sum), kernels.TotalColumns(columns[:], dtype.Slice(x[:8]), sum))
			return err == nil && rows == [2]float64{10, 26} && columns == [2]float64{16, 20}
		},
		"SumAs":            func() bool { return is(kernels.Aggregate(twos, kernels.SumAs[float64, float32]()))(320) },
		"Count":            func() bool { return is(kernels.Aggregate(x[:3], kernels.Count[float64](), firstTwo))(2) },
		"a lift":           func() bool { return is(kernels.Aggregate(x[:3], double, firstTwo))(6) },
		"rescaled product": func() bool { return is(kernels.Aggregate(extreme, kernels.Using(kernels.Prod[float64]())))(2) },
		"MinMax": func() bool {
			return is(kernels.AggregateView(odd, kernels.MinMax[float64](), kernels.SkipNaN()))(kernels.Range[float64]{Min: 1, Max: 199})
		},
		"halves MinMax": func() bool {
			return is(kernels.Aggregate(halves[1:9], kernels.MinMax[kernels.Float16]()))(kernels.Range[kernels.Float16]{Min: halves[1], Max: halves[8]})
		},
		"MeanVar": func() bool {
			return is(kernels.Aggregate(ones, kernels.MeanVar[float64]()))(kernels.Moments{N: n, Mean: 1}) &&
				is(kernels.Aggregate(x[:3], kernels.MeanVar[float64](), firstTwo))(kernels.Moments{N: 2, Mean: 1.5, M2: 0.5})
		},
		"axis and keys": func() bool {
			var dst [2]float64
			sum, keys := kernels.SumAs[float64, float64](), [3]uint8{1, 0, 1}
			err := errors.Join(kernels.AggregateAxis(dst[:], dtype.Slice(x[:8]), []int{4, 2}, 0, sum), kernels.AggregateByKey(dst[:], keys[:], dtype.Slice(x[:3]), sum, firstTwo))
			return err == nil && dst == [2]float64{18, 21}
		},
		"scans": func() bool {
			var sums, before [20]float64
			var greatest [9]kernels.Float16
			err := errors.Join(kernels.Scan(sums[:], x[:20], sum), kernels.Exscan(before[:], x[:20], add), kernels.Scan(greatest[:], halves[1:10], kernels.Max[kernels.Float16]()))
			return err == nil && sums[19] == triangle(20) && before[19] == triangle(19) && slices.Equal(greatest[:], halves[1:10])
		},
		"Exact": func() bool {
			var e kernels.Exact
			e.Add(x[:64]...)
			err := errors.Join(e.AddView(odd), e.AddProducts(x[:64], ones[:64]))
			return err == nil && e.Float64() == 2*triangle(64)+10000
		},
		"Reduce and Fold": func() bool {
			a, b := [4]float64{1, 2, 3, 4}, [4]float64{10, 20, 30, 40}
			err := errors.Join(kernels.Reduce(a[:], a[:], b[:], sum), kernels.Fold(b[:], [][]float64{a[:], a[:], b[:]}, sum))
			return err == nil && b == [4]float64{32, 64, 96, 128} && kernels.Reduce(a[1:], a[:3], b[1:], sum) != nil
		},
		"ReduceView of a list": func() bool {
			var dst [31]float64
			view := dtype.NewView(dst[:], 0, 1, list)
			return kernels.ReduceView(view, view, dtype.Slice(x[:len(order)]), sum) == nil && dst[7] == 1 && dst[2] == 18
		},
		"Widen and Narrow": func() bool {
			var wide [9]float32
			var back [9]kernels.Float16
			err := errors.Join(kernels.Widen(wide[:], halves[:9]), kernels.Narrow(back[:], wide[:]))
			return err == nil && wide[8] == 8 && slices.Equal(back[:], halves[:9])
		},
		"Copy": func() bool {
			var spread [31]float64
			var packed [18]float64
			view := dtype.NewView(spread[:], 0, 1, list)
			err := errors.Join(dtype.Copy(view, dtype.Slice(x[:18])), dtype.Copy(dtype.Slice(packed[:]), view))
			return err == nil && slices.Equal(packed[:], x[:18])
		},
		"Overlap": func() bool {
			var a [8]float64
			joined := dtype.Concat(dtype.Slice(a[:2]), dtype.Slice(a[6:]))
			return dtype.Overlap(dtype.Slice(a[:4]), dtype.Slice(a[3:])) == dtype.Partial &&
				dtype.Overlap(joined, dtype.Slice(a[2:6])) == dtype.Disjoint && dtype.Overlap(joined, dtype.Slice(a[2:7])) == dtype.Partial
		},
		"Field": func() bool {
			records := [3][2]float64{{1, 2}, {3, 4}, {5, 6}}
			return is(kernels.TotalView(dtype.Field(records[:], func(r *[2]float64) *float64 { return &r[1] }), sum))(12)
		},
	}
	for name, call := range calls {
		var wrong []int
		result := make(chan bool)
		for depth := range depths {
			go func() { result <- below(depth, call) }()
			if !<-result {
				wrong = append(wrong, depth)
			}
		}
		if wrong != nil {
			t.Errorf("%s is wrong at depths %v", name, wrong)
		}
	}
}

// is returns a test of whether a call gave some value, and no error.
func is[T comparable](got T, err error) func(want T) bool {
	return func(want T) bool { return err == nil && got == want }
}
