// Package layouts names the layouts that the benchmarks use. peer/peer.c has the same for MPI.
package layouts

import (
	"math"

	"github.com/allfold/allfold/dtype"
)

// Columns is the width of the matrix that "column" runs down.
const Columns = 17

// Edge returns the side of the largest face with at most n elements.
func Edge(n int) int { return int(math.Sqrt(float64(n))) }

// ByName holds functions that lay out at most n elements.
var ByName = map[string]func(n int) dtype.Layout{
	"contiguous": func(n int) dtype.Layout { return dtype.Contiguous(n, dtype.Elem()) },
	"stride2":    func(n int) dtype.Layout { return dtype.Vector(n, 1, 2, dtype.Elem()) },
	"field":      func(n int) dtype.Layout { return dtype.Vector(n/3, 3, 7, dtype.Elem()) },
	"column":     func(n int) dtype.Layout { return dtype.Vector(n, 1, Columns, dtype.Elem()) },
	"face": func(n int) dtype.Layout { // of a slab with a ghost layer all round
		edge := Edge(n)
		return dtype.Subarray([]int{edge + 2, 3, edge + 2}, []int{edge, 1, edge}, []int{1, 1, 1}, dtype.Elem())
	},
}
