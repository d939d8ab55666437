//go:build !race

// Under the race detector, a sync.Pool drops some of what it is given.

package kernels_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// aggregateCalls returns a call of each kind over n elements, a multiple of 64. Each makes its own aggregator and options.
func aggregateCalls(n int) map[string]func() error {
	x, halves, bitmap, keys := make([]float32, 5*n), make([]kernels.Float16, n), make([]byte, n/8+1), make([]uint8, n)
	for i := range bitmap {
		bitmap[i] = byte(i)
	}
	for i := range x {
		x[i] = 1
	}
	strided := func(block, stride int) dtype.View[float32] {
		return dtype.NewView(x, 0, 1, dtype.Vector(n/block, block, stride, dtype.Elem()))
	}
	adjacent, everyOther, everyFifth, blocks := dtype.Slice(x[:n]), strided(1, 2), strided(1, 5), strided(16, 20)
	joined := dtype.Concat(everyOther.Sub(0, 7), blocks.Sub(7, n))
	moments, ranges, sums, halfSums := make([]kernels.Moments, n/2), make([]kernels.Range[float32], 32), make([]float32, n), make([]kernels.Float16, n)
	huge := slices.Repeat([]float64{1e308}, n)
	errorOf := func(_ float64, err error) error { return err }
	return map[string]func() error{
		"SumAs": func() error {
			return errorOf(kernels.Aggregate(x[:n], kernels.SumAs[float64, float32](), kernels.Valid(bitmap, 3), kernels.SkipNaN(), kernels.Parallel(1)))
		},
		"Count": func() error {
			_, err := kernels.Aggregate(halves, kernels.Count[kernels.Float16](), kernels.SkipNaN())
			return err
		},
		"Prod": func() error {
			_, err := kernels.Aggregate(halves, kernels.Using(kernels.Prod[kernels.Float16]()), kernels.Valid(bitmap, 0))
			return err
		},
		"Prod out of range": func() error {
			return errorOf(kernels.Aggregate(huge, kernels.Using(kernels.Prod[float64]())))
		},
		"MeanVar out of range": func() error {
			_, err := kernels.Aggregate(huge, kernels.MeanVar[float64]())
			return err
		},
		"views": func() error {
			for _, view := range [...]dtype.View[float32]{adjacent, everyOther, everyFifth, blocks, joined} {
				if _, err := kernels.AggregateView(view, kernels.MeanVar[float32](), kernels.Valid(bitmap, 1)); err != nil {
					return err
				}
			}
			return nil
		},
		"first axis": func() error {
			return kernels.AggregateAxis(ranges, everyOther, []int{n / 32, 32}, 0, kernels.MinMax[float32](), kernels.SkipNaN())
		},
		"middle axis": func() error {
			return kernels.AggregateAxis(moments, blocks, []int{n / 8, 2, 4}, 1, kernels.MeanVar[float32](), kernels.Valid(bitmap, 7))
		},
		"long rows": func() error {
			return kernels.AggregateAxis(halfSums[:n/2], dtype.Slice(halves), []int{2, n / 2}, 0, kernels.Using(kernels.Sum[kernels.Float16]()))
		},
		"by key": func() error {
			return kernels.AggregateByKey(moments, keys, everyOther, kernels.MeanVar[float32](), kernels.Valid(bitmap, 2), kernels.SkipNaN())
		},
		"Scan":             func() error { return kernels.Scan(sums, x[:n], kernels.Sum[float32]()) },
		"Exscan of halves": func() error { return kernels.Exscan(halfSums, halves, kernels.Max[kernels.Float16]()) },
	}
}

func TestAggregatesDoNotAllocate(t *testing.T) {
	for _, n := range []int{64, 40_000} {
		for name, call := range aggregateCalls(n) {
			if err := call(); err != nil {
				t.Fatal(err)
			}
			if allocs := testing.AllocsPerRun(10, func() { call() }); allocs != 0 {
				t.Errorf("%s of %d elements allocates %v times", name, n, allocs)
			}
		}
	}
}

func TestAggregatesNeedBoundedMemory(t *testing.T) {
	const n, most = 1 << 21, 1 << 20 // less than a byte for each element
	for name, call := range aggregateCalls(n) {
		runtime.GC()
		runtime.GC() // the second empties the pools
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := call()
		runtime.ReadMemStats(&after)
		if bytes := after.TotalAlloc - before.TotalAlloc; err != nil || bytes > most {
			t.Errorf("%s of %d elements takes %d bytes, with error %v", name, n, bytes, err)
		}
	}
}
