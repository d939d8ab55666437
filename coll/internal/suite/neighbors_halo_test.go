package suite

import (
	"context"
	"fmt"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/object"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
)

// From a Len of longFaces on, a halo has three axes, and faces of 8 KiB or more.
const longFaces = 3 << 20

// halo lays out this rank's block of a grid of up to four axes. A cell holds a word of its global
// coordinates, and so should a ghost, unless it lies beyond an open edge.
func (p *part) halo() {
	t := testkit.Seeded(nil, uint64(p.Irregular+p.Form*7+p.c.Size()*100))
	axes, width := t.Between(1, 4), p.Len%3
	shortest := width
	if p.Len >= longFaces {
		axes, shortest = 3, 32
	}
	periodic := testkit.Several(axes, func() bool { return !t.Chance(3) })
	dims := make([]int, axes)
	for rest, factor := p.c.Size(), 2; rest > 1; {
		if rest%factor != 0 {
			factor++
			continue
		}
		axis := t.Between(0, axes-1)
		dims[axis], rest = max(1, dims[axis])*factor, rest/factor
	}
	grid, _ := coll.NewGrid(p.c.Size(), dims, periodic)
	longest := 3
	if p.Len > 1000 {
		longest = []int{3, 3000, 40, 8}[axes-1]
	}
	coords, sizes, first, extent, n := grid.Coords(p.c.Rank()), make([]int, axes), make([]int, axes), make([]int, axes), 1
	for axis, ranks := range grid.Dims() {
		lens := testkit.Several(ranks, func() int { return shortest + t.Between(0, longest) })
		sizes[axis], first[axis], extent[axis] = lens[coords[axis]]+2*width, total(lens[:coords[axis]]), total(lens)
		n *= sizes[axis]
	}
	p.dst = newBuffer(n, 1)
	for i := range n {
		global, ghost, outside := 0, false, false
		for axis, rest := axes-1, i; axis >= 0; axis, rest = axis-1, rest/sizes[axis] {
			local := rest % sizes[axis]
			at := first[axis] + local - width
			ghost = ghost || local < width || local >= sizes[axis]-width
			outside = outside || !periodic[axis] && (at < 0 || at >= extent[axis])
			global = global*extent[axis] + (at+extent[axis])%extent[axis]
		}
		own, at := word(1, p.c.Rank(), i), p.dst.at(i)
		p.dst.memory[at], p.dst.want[at] = own, own
		if !outside {
			p.dst.want[at] = word(0, 0, global)
		}
		if !ghost {
			p.dst.memory[at] = p.dst.want[at]
		}
	}
	p.planHalo = func() *coll.Plan { return coll.PlanHalo(p.c, grid, p.dst.slice(), sizes, width, p.options()...) }
}

// named cuts each block that has any elements in two, and lists them with their ranks.
func named(blocks []buffer) (views []dtype.View[uint64], ranks []int) {
	for half := range 2 {
		for rank, b := range blocks {
			if b.n > 0 {
				views, ranks = append(views, b.cut([]int{b.n / 2, b.n - b.n/2})[half].view()), append(ranks, rank)
			}
		}
	}
	return append(views, dtype.View[uint64]{}), append(ranks, coll.ProcNull)
}

func (p *part) planNeighbors() *coll.Plan {
	dsts, from := named(p.dsts)
	srcs, to := named(p.srcs)
	return coll.PlanNeighborAlltoallv(p.c, dsts, from, srcs, to, p.options()...)
}

// alltoallvOfAnyLengths makes an Alltoallv by a call that finds the lengths itself.
func (p *part) alltoallvOfAnyLengths(ctx context.Context) (err error) {
	srcs, got := each(p.srcs, buffer.slice), make([][]uint64, len(p.dsts))
	if p.via == "Object" {
		got, err = object.Alltoall(ctx, p.c, srcs, p.options()...)
	} else {
		some := map[int][]uint64{}
		for rank, src := range srcs {
			if src != nil {
				some[rank] = src
			}
		}
		some, err = coll.AlltoallSparse(ctx, p.c, some, p.options()...)
		for rank, block := range some {
			got[rank] = block
		}
	}
	for rank := 0; rank < len(got) && err == nil; rank++ {
		copy(p.dsts[rank].slice(), got[rank])
		if len(got[rank]) != p.dsts[rank].n {
			err = fmt.Errorf("%w: %d elements from rank %d, want %d", coll.ErrMismatch, len(got[rank]), rank, p.dsts[rank].n)
		}
	}
	return err
}

func TestHalosOfManyShapes(t *testing.T) {
	for _, p := range []int{1, 2, 4, 6, 8, 12, 27} {
		runRanks(t, p, func(ctx context.Context, c *coll.Comm) (err error) {
			for i := 0; i < 40 && err == nil; i++ {
				err = perform(ctx, c, 0, operation{Name: "Halo", Len: 1 + i%2, Irregular: i, Form: i % 6})
			}
			return err
		})
	}
}
