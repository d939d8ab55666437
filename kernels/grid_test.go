package kernels_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

// A box is rows of count blocks, with strides in elements.
type box struct{ origin, rows, count, block, rowStride, stride int }

// arranged draws the strides: by rows or by columns, forwards or backwards, with gaps or without.
func (b box) arranged(d testkit.Trial) box {
	gap := func() int { return testkit.Pick(d, 0, 0, 0, 1, b.block) }
	sign := func() int { return testkit.Pick(d, 1, 1, 1, -1) }
	b.stride = b.block + gap()
	b.rowStride = b.count*b.stride + gap()
	if d.Chance(2) {
		b.rowStride = b.stride
		b.stride = b.rows*b.rowStride + gap()
	}
	b.rowStride, b.stride = b.rowStride*sign(), b.stride*sign()
	b.origin = -min(0, (b.rows-1)*b.rowStride) - min(0, (b.count-1)*b.stride)
	return b
}

func (b box) indices() []int {
	return testkit.Numbered(b.rows*b.count*b.block, func(i int) int {
		return b.origin + i/b.block/b.count*b.rowStride + i/b.block%b.count*b.stride + i%b.block
	})
}

func boxView[T any](data []T, b box) dtype.View[T] {
	return dtype.NewView(data, b.origin, b.rows, dtype.Resized(dtype.Vector(b.count, b.block, b.stride, dtype.Elem()), 0, b.rowStride))
}

// drawBox has sides on both sides of a strip, a tile, and a block of a total.
func drawBox(d testkit.Trial) box {
	side := func() int { return d.Between(1, testkit.Pick(d, 2, 6, 6, 20, 20, 70)) }
	b := box{rows: side(), count: side(), block: testkit.Pick(d, 1, 1, 1, 2, 3)}
	switch {
	case d.Chance(12):
		b.count = d.Between(280, 420)
	case d.Chance(12):
		b.rows, b.count = d.Between(48, 80), d.Between(36, 50)
	case d.Chance(4):
		b.rows = 1
	case d.Chance(8):
		b.rows, b.block = 1, d.Between(5, 1100)
	}
	return b
}

// eachBox draws evenly, since a shrinking generator would seldom reach the long sides.
func eachBox(t *testing.T, property func(testkit.Trial)) {
	for seed := range uint64(1000) {
		property(testkit.Seeded(t, seed))
	}
}

func scrambled[T kernels.Real](n int, convert func(int) T) []T {
	return testkit.Numbered(n, func(i int) T { return convert(testkit.Scramble(i)) })
}

func TestReduceViewOfBoxes(t *testing.T) {
	t.Run("uint8", reduceBoxes(kernels.Sum[uint8](), func(l, r uint8) uint8 { return l + r }))
	t.Run("int64", reduceBoxes(kernels.Sum[int64](), func(l, r int64) int64 { return l + r }))
	ordered := func(l, r int32) int32 { return 3*l - r }
	t.Run("NewOp", reduceBoxes(kernels.NewOp(kernels.Noncommutative, ordered), ordered))
	t.Run("NewSliceOp", reduceBoxes(kernels.NewSliceOp(kernels.Noncommutative, func(dst, left, right []int32) {
		for i := range dst {
			dst[i] = ordered(left[i], right[i])
		}
	}), ordered))
}

// reduceBoxes puts each operand on dst, near it, or far from it.
func reduceBoxes[T uint8 | int32 | int64](op kernels.Op[T], want func(l, r T) T) func(*testing.T) {
	return func(t *testing.T) {
		eachBox(t, func(d testkit.Trial) {
			sides := drawBox(d)
			dst := sides.arranged(d)
			written, end := dst.indices(), slices.Max(dst.indices())+1
			clashes := false
			operand := func() box {
				b := dst
				if d.Chance(2) {
					b = sides.arranged(d)
				}
				b.origin += testkit.Pick(d, 0, 0, d.Between(1, 4), end-1, end, end, end, end, end, end)
				if read := b.indices(); !slices.Equal(read, written) {
					isWritten := make([]bool, end)
					for _, at := range written {
						isWritten[at] = true
					}
					clashes = clashes || slices.ContainsFunc(read, func(at int) bool { return at < end && isWritten[at] })
				}
				return b
			}
			left, right := operand(), operand()
			l, r := left.indices(), right.indices()
			data := scrambled(max(end, slices.Max(l)+1, slices.Max(r)+1), func(x int) T { return T(x) })
			expected := slices.Clone(data)
			for i := 0; i < len(written) && !clashes; i++ {
				expected[written[i]] = want(data[l[i]], data[r[i]])
			}
			err := kernels.ReduceView(boxView(data, dst), boxView(data, left), boxView(data, right), op)
			if errors.Is(err, kernels.ErrArgument) != clashes || !slices.Equal(data, expected) {
				d.Fatalf("%+v = %+v op %+v: wrong elements, or %v where the overlap is %v", dst, left, right, err, clashes)
			}
		})
	}
}

// Integers are totalled in the order of memory, and floats never are.
func TestTotalsOfBoxes(t *testing.T) {
	eachBox(t, func(d testkit.Trial) {
		b := drawBox(d).arranged(d)
		b.origin += d.Between(0, 3)
		indices := b.indices()
		integers := scrambled(slices.Max(indices)+1+d.Between(0, 2), func(x int) int16 { return int16(x) })
		floats := scrambled(len(integers), func(x int) float32 { return 1 / float32(1+x%1000) })
		var sum int64
		least, greatest := integers[indices[0]], integers[indices[0]]
		for _, at := range indices {
			sum, least, greatest = sum+int64(integers[at]), min(least, integers[at]), max(greatest, integers[at])
		}
		inOrder := testkit.Numbered(len(indices), func(i int) float32 { return floats[indices[i]] })
		view := boxView(integers, b)
		wantResult(kernels.TotalView(view, kernels.Sum[int16]()))(t, int16(sum))
		wantResult(kernels.AggregateView(view, kernels.SumAs[int64, int16]()))(t, sum)
		wantResult(kernels.AggregateView(view, kernels.MinMax[int16]()))(t, kernels.Range[int16]{Min: least, Max: greatest})
		wantResult(kernels.TotalView(boxView(floats, b), kernels.Sum[float32]()))(t, grouped(inOrder, kernels.Commutative, func(l, r float32) float32 { return l + r }))
	})
}

// Long rows of integers are totalled a few at a time.
func TestIntegersDownLongRows(t *testing.T) {
	for _, shape := range [][]int{{1, 33, 1024}, {2, 70, 2100}, {1, 1060, 1025}} {
		slabs, rows, lanes := shape[0], shape[1], shape[2]
		x, valid := scrambled(slabs*rows*lanes, func(x int) uint8 { return uint8(x) }), scrambled(slabs*rows*lanes/8+1, func(x int) byte { return byte(x >> 8) })
		all, kept := make([]uint64, slabs*lanes), make([]uint64, slabs*lanes)
		for i, v := range x {
			result := i/lanes/rows*lanes + i%lanes
			all[result] += uint64(v)
			kept[result] += uint64(v * (valid[i/8] >> (i % 8) & 1))
		}
		got, sum := make([]uint64, slabs*lanes), kernels.SumAs[uint64, uint8]()
		wantResult(got, kernels.AggregateAxis(got, dtype.Slice(x), shape, 1, sum))(t, all)
		wantResult(got, kernels.AggregateAxis(got, dtype.Slice(x), shape, 1, sum, kernels.Valid(valid, 0)))(t, kept)
	}
}
