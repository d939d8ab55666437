package micro

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// BenchmarkIndexList picks a quarter of an array's elements at random. "fresh" builds its view in every call.
func BenchmarkIndexList(b *testing.B) {
	for _, n := range []int{1 << 10, 1 << 14, 1 << 18} {
		indices, ones := rand.New(rand.NewPCG(1, 0)).Perm(4 * n)[:n], slices.Repeat([]int{1}, n)
		table, other, packed, sum := ramp(4*n), ramp(4*n), ramp(n), kernels.Sum[float64]()
		list := func() dtype.Layout { return dtype.Indexed(ones, indices, dtype.Elem()) }
		kept, p := list(), dtype.Slice(packed)
		compare := func(name string, loop func(), with func(table, other dtype.View[float64]) error) {
			v, w := dtype.NewView(table, 0, 1, kept), dtype.NewView(other, 0, 1, kept)
			race(b, fmt.Sprintf("%s/n=%d", name, n), 8*n, contender{"loop", loop},
				contender{"allfold", func() { must(with(v, w)) }},
				contender{"fresh", func() { l := list(); must(with(dtype.NewView(table, 0, 1, l), dtype.NewView(other, 0, 1, l))) }})
		}
		compare("gather", func() { gatherLoop(packed, table, indices) }, func(v, _ dtype.View[float64]) error { return dtype.Copy(p, v) })
		compare("scatter", func() { scatterLoop(table, packed, indices) }, func(v, _ dtype.View[float64]) error { return dtype.Copy(v, p) })
		compare("add-packed", func() { addPackedLoop(table, packed, indices) }, func(v, _ dtype.View[float64]) error { return kernels.ReduceView(v, v, p, sum) })
		compare("add-alike", func() { addAlikeLoop(table, other, indices) }, func(v, w dtype.View[float64]) error { return kernels.ReduceView(v, v, w, sum) })
	}
}

func gatherLoop(packed, table []float64, indices []int) {
	for i, at := range indices {
		packed[i] = table[at]
	}
}

func scatterLoop(table, packed []float64, indices []int) {
	for i, at := range indices {
		table[at] = packed[i]
	}
}

func addPackedLoop(table, packed []float64, indices []int) {
	for i, at := range indices {
		table[at] += packed[i]
	}
}

func addAlikeLoop(table, other []float64, indices []int) {
	for _, at := range indices {
		table[at] += other[at]
	}
}
