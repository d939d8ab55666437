package coll

import (
	"slices"

	"github.com/allfold/allfold/coll/internal/boot"
	"github.com/allfold/allfold/coll/internal/fault"
)

// A Grid arranges ranks in a box, row-major: the last coordinate changes fastest.
// It is a value that belongs to no communicator, and making one is local.
type Grid struct {
	size     int
	dims     []int
	periodic []bool
}

// NewGrid returns a grid of size ranks, at most 2^20. dims has the ranks along each axis.
// Those that are 0 are filled in, in descending order, with the least difference between the largest
// and the smallest. Of several such lists it takes the first in lexical order.
// periodic says which axes wrap round, and nil means none.
func NewGrid(size int, dims []int, periodic []bool) (Grid, error) {
	switch {
	case size < 1 || size > boot.MaxRanks:
		return Grid{}, fault.BadArgument("size is %d; want 1 to %d ranks", size, boot.MaxRanks)
	case len(dims) == 0:
		return Grid{}, fault.BadArgument("dims is empty; want an entry for each axis, which may be 0")
	case len(periodic) != 0 && len(periodic) != len(dims):
		return Grid{}, fault.BadArgument("periodic has %d entries and dims %d; they must be equal, or periodic nil", len(periodic), len(dims))
	}
	rest, free := size, 0
	for axis, n := range dims {
		switch {
		case n < 0:
			return Grid{}, fault.BadArgument("dims[%d] is %d; it must not be negative", axis, n)
		case n == 0:
			free++
		case rest%n != 0:
			return Grid{}, fault.BadArgument("dims is %v, whose product does not divide the size, %d", dims, size)
		default:
			rest /= n
		}
	}
	if free == 0 && rest != 1 {
		return Grid{}, fault.BadArgument("dims is %v, which holds %d ranks; the size is %d", dims, size/rest, size)
	}
	g := Grid{size, slices.Clone(dims), make([]bool, len(dims))}
	copy(g.periodic, periodic)
	factors := evenFactors(rest, free)
	for axis, n := range dims {
		switch {
		case n != 0:
		case len(factors) == 0:
			g.dims[axis] = 1
		default:
			g.dims[axis], factors = factors[0], factors[1:]
		}
	}
	return g, nil
}

// evenFactors writes n as a descending product of count factors whose spread is least, and leaves out the ones.
// It searches in lexical order, and drops a branch that cannot beat the best so far.
func evenFactors(n, count int) (best []int) {
	divisors := divisorsOf(n)[1:]
	bestSpread := n
	var extend func(factors []int, rest int)
	extend = func(factors []int, rest int) {
		if rest == 1 {
			smallest := 1
			if len(factors) == count {
				smallest = factors[count-1]
			}
			if spread := factors[0] - smallest; spread < bestSpread {
				best, bestSpread = slices.Clone(factors), spread
			}
			return
		}
		if len(factors) == count {
			return
		}
		for _, d := range divisors {
			if d > rest || len(factors) > 0 && d > factors[len(factors)-1] {
				break
			}
			if rest%d == 0 && (len(factors) == 0 || factors[0]-d < bestSpread) {
				extend(append(factors, d), rest/d)
			}
		}
	}
	if n > 1 {
		extend(nil, n)
	}
	return best
}

// divisorsOf returns the divisors of n in ascending order.
func divisorsOf(n int) (divisors []int) {
	for d := 1; d*d <= n; d++ {
		if n%d == 0 {
			divisors = append(divisors, d, n/d)
		}
	}
	slices.Sort(divisors)
	return slices.Compact(divisors)
}

// Dims returns the number of ranks along each axis.
func (g Grid) Dims() []int { return slices.Clone(g.dims) }

// Coords returns a rank's place along each axis, or nil if the grid has no such rank.
func (g Grid) Coords(rank int) []int {
	if rank < 0 || rank >= g.size {
		return nil
	}
	coords := make([]int, len(g.dims))
	for axis, n := range slices.Backward(g.dims) {
		coords[axis], rank = rank%n, rank/n
	}
	return coords
}

// Rank returns the rank at some coordinates, which wrap round on a periodic axis. It
// returns [ProcNull] beyond an open edge, and unless there is a coordinate for each axis.
func (g Grid) Rank(coords ...int) int {
	if len(coords) != len(g.dims) || g.size == 0 {
		return ProcNull
	}
	rank := 0
	for axis, at := range coords {
		n := g.dims[axis]
		if g.periodic[axis] {
			at = (at%n + n) % n
		}
		if at < 0 || at >= n {
			return ProcNull
		}
		rank = rank*n + at
	}
	return rank
}

// Shift returns whom a rank receives from and sends to when all data moves by so many steps
// along the axis dim. Either is [ProcNull] beyond an open edge, and both for a rank or an axis that the grid lacks.
func (g Grid) Shift(rank, dim, by int) (from, to int) {
	coords := g.Coords(rank)
	if dim < 0 || dim >= len(coords) {
		return ProcNull, ProcNull
	}
	at, n := coords[dim], g.dims[dim]
	if g.periodic[dim] {
		by %= n
	}
	by = min(max(by, -n), n) // so that nothing overflows
	coords[dim] = at - by
	from = g.Rank(coords...)
	coords[dim] = at + by
	return from, g.Rank(coords...)
}
