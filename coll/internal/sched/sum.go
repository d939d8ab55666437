package sched

import (
	"cmp"
	"slices"

	"github.com/allfold/allfold/coll/internal/call"
)

// An average is divided before its last rounding. An Accumulating algorithm divides
// it itself, and finishSum divides for all others.

// nodeDivisor returns what an Accumulating average is divided by within a node, or 0. With more
// nodes it is a power of two, which rounds nothing, and keeps the node's sum from overflowing.
func (b *Builder) nodeDivisor() float32 {
	switch {
	case !b.Average || b.Precision != Accumulating || b.Nodes.Most == 1:
		return 0
	case len(b.Nodes.Leaders) == 1:
		return float32(b.Size)
	}
	return float32(floorPow2(2*b.Nodes.Most - 1))
}

// lastDivisor returns what is left to divide an Accumulating average by, or 0.
func (b *Builder) lastDivisor(afterNodes bool) float32 {
	switch {
	case !b.Average || b.Precision != Accumulating:
		return 0
	case afterNodes:
		return float32(b.Size) / cmp.Or(b.nodeDivisor(), 1)
	}
	return float32(b.Size)
}

// result returns this rank's Dst in a reduction.
func (b *Builder) result(c call.Collective) Span {
	isRoot := b.Root == IsRoot || b.Remote == 0 && b.Root == b.Rank
	switch {
	case c == call.ReduceScatter:
		return block(Dst, b.Rank)
	case c == call.Reduce && !isRoot, c == call.Exscan && b.Rank == 0:
		return Span{}
	}
	return b.whole(Dst)
}

// finishSum gives a reduction its Precision, and divides an average.
func (b *Builder) finishSum(c call.Collective) {
	if b.Precision == Accumulating {
		b.Wide[TempA], b.Wide[NodeA] = true, true
		return
	}
	dst := b.result(c)
	if b.Average {
		b.divide(dst, float32(c.Operands(b.Rank, cmp.Or(b.Remote, b.Size))))
	}
	if b.Precision == Widened {
		src := b.whole(Src)
		if c == call.ReduceScatter {
			src = blocks(Src, 0, b.Size)
		}
		b.widen(dst, src)
	}
}

// widen has the whole schedule work on float32 copies of Src and Dst.
func (b *Builder) widen(dst, src Span) {
	wide := func(s Span) Span {
		switch {
		case s.Count == 0 || s.Area >= TempA:
			return s
		case s.Area == Src:
			s = s.in(WideSrc)
		default:
			s = s.in(WideDst).from(int(dst.First))
		}
		b.reserve(s)
		return s
	}
	for i := range b.Steps {
		s := &b.Steps[i]
		s.Dst, s.Left, s.Right = wide(s.Dst), wide(s.Left), wide(s.Right)
	}
	for i := range b.Phases {
		p := &b.Phases[i]
		p.Into = wide(p.Into)
		p.Parts = slices.Clone(p.Parts)
		for local, part := range p.Parts {
			p.Parts[local] = wide(part)
		}
	}
	if b.Root != IsRoot {
		b.Steps = slices.Insert(b.Steps, 0, Step{Kind: Copy, Dst: wide(src), Left: src})
	}
	b.add(Step{Kind: Copy, Dst: dst, Left: wide(dst)})
	b.Held = max(b.Held, int(src.Count))
	for area := TempA; area < Areas; area++ {
		b.Wide[area] = true
	}
}
