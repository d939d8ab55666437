package coll

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/dtype"
)

var (
	errInterInPlace = fault.BadArgument("dst overlaps src, and an intercommunicator has no in-place form")
	errOverlap      = fault.BadArgument("dst overlaps src, but not as the in-place form has it: the same elements in the same order, or this rank's own block")
	errBlockOverlap = fault.BadArgument("a dst overlaps another dst, or a src other than this call's in-place form allows")
)

// checkOverlap allows dst and src to overlap only in an in-place form. It then gives
// both the same Buffer value, so that later code can compare them with ==.
func (c *Comm) checkOverlap(t *task) error {
	sharing := buffer.Overlap(t.Dst, t.Src)
	switch {
	case sharing == dtype.Disjoint:
		return nil
	case c.isInter(t):
		return errInterInPlace
	case sharing == dtype.Same:
		t.Src = t.Dst
		t.InPlace = true
	case t.Collective == call.Gather || t.Collective == call.Allgather:
		t.InPlace = adopt(&t.Src, t.DstFor(c.rank))
	case t.Collective == call.Scatter || t.Collective == call.ReduceScatter:
		t.InPlace = adopt(&t.Dst, t.Src.Sub(t.SrcRange(c.rank)))
		if !t.InPlace && t.Collective == call.ReduceScatter {
			t.InPlace = adopt(&t.Dst, t.Src.Sub(0, t.Dst.Len()))
		}
	}
	if !t.InPlace {
		return errOverlap
	}
	return nil
}

// adopt replaces b with twin if they are the same elements in the same order.
func adopt(b *buffer.Buffer, twin buffer.Buffer) bool {
	same := buffer.Overlap(*b, twin) == dtype.Same
	if same {
		*b = twin
	}
	return same
}

// checkIrregularOverlap requires each dst to be disjoint from all other buffers, except its own src in an in-place form.
func (c *Comm) checkIrregularOverlap(t *task) error {
	if inOrderAndApart(t) {
		return nil
	}
	all := append(append(t.sorted[:0], t.Dsts...), t.Dst)
	written := len(all)
	read := func(src *buffer.Buffer, twin buffer.Buffer) {
		if !c.isInter(t) && adopt(src, twin) {
			t.InPlace = true
		} else {
			all = append(all, *src)
		}
	}
	var own buffer.Buffer
	if len(t.Dsts) > 0 && !c.isInter(t) {
		own = t.Dsts[c.rank]
	}
	read(&t.Src, own)
	for i := range t.Srcs {
		switch {
		case t.Collective == call.Alltoallv:
			read(&t.Srcs[i], t.Dsts[i])
		case i == c.rank:
			read(&t.Srcs[i], t.Dst)
		default:
			read(&t.Srcs[i], buffer.Buffer{})
		}
	}
	t.sorted = all
	defer clear(all)
	if buffer.AnyOverlap(all, written) {
		return errBlockOverlap
	}
	return nil
}

// inOrderAndApart recognises the usual arguments in one pass: two arrays, cut into blocks in rank order.
func inOrderAndApart(t *task) bool {
	dstStart, dstEnd, dstsAscend := hull(t.Dst, t.Dsts)
	srcStart, srcEnd, srcsAscend := hull(t.Src, t.Srcs)
	return dstsAscend && srcsAscend && (dstEnd <= srcStart || srcEnd <= dstStart)
}

// hull returns the addresses that a buffer and a list span, if all are packed and each lies after the last.
func hull(single buffer.Buffer, list []buffer.Buffer) (start, end uintptr, ascending bool) {
	start = single.Place().Start
	end = start + uintptr(single.Bytes())
	for _, b := range list {
		switch at := b.Place().Start; {
		case b.Len() == 0:
		case !b.Packed() || start < end && at < end:
			return 0, 0, false
		case start == end:
			start, end = at, at+uintptr(b.Bytes())
		default:
			end = at + uintptr(b.Bytes())
		}
	}
	return start, end, single.Packed()
}
