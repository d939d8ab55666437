package board

import (
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// short has each member post its src in its cell, and take what it needs from
// the cells of all. That is one transfer of a cache line from core to core.
//
// The root of a repeated Bcast or Scatter does not wait. If another member has
// changed its call meanwhile, that one waits, and sees the difference.
func (b *Board) short(ctx context.Context, job *call.Job, bytes int, repeated bool) error {
	at := inlineAt
	if bytes > inlineBytes {
		at = dataAt
	}
	src, e := job.Src, job.Element
	if src.Len() > 0 {
		src = src.PackInto(b.cell(b.me).data[at:])
	}
	b.announce()
	if !repeated || b.rings == nil || job.Root != b.me || job.Collective != call.Bcast && job.Collective != call.Scatter {
		if err := b.meetAll(ctx); err != nil {
			return err
		}
		b.met = b.calls
	}
	if job.Dst.Len() == 0 {
		return nil
	}
	// A line that another core has read may have left this one's cache, so src stands in for the own cell.
	if job.Src.Packed() && (!job.InPlace || b.me < 2 && !job.Collective.Deals()) {
		src = job.Src
	}
	from, n := job.SrcRange(b.me)
	if len(b.desks) == 2 && job.Collective == call.Allreduce && job.Dst.Packed() { // the call whose latency matters most
		left, right := src, e.Over(b.cell(1 - b.me).data[at:], n)
		if b.me == 1 {
			left, right = right, left
		}
		return e.Reduce(job.Dst, left, right, job.Reducer)
	}
	result := job.Dst
	if !result.Packed() && job.Collective.Reduces() {
		result = b.temporary(0, job, n)
	}
	b.put = buffer.Copy
	err := b.take(job, 0, n, result, func(member int) buffer.Buffer {
		if member == b.me {
			return src.Sub(from, n)
		}
		return e.Over(b.cell(member).data[at+from*e.Size:], n)
	})
	if result != job.Dst {
		job.Dst.UnpackFrom(result.Memory())
	}
	return err
}

// take fills n elements from at on of each block of this member's dst, from what
// the members have for it. A reduction goes to result instead.
func (b *Board) take(job *call.Job, at, n int, result buffer.Buffer, has func(member int) buffer.Buffer) error {
	first, end := job.Sources(b.me, len(b.desks))
	if !job.Collective.Reduces() {
		for member := first; member < end; member++ {
			if err := b.put(job.DstFor(member).Sub(at, n), has(member)); err != nil {
				return err
			}
		}
		return nil
	}
	if end <= 1 {
		if end == 0 {
			return nil
		}
		return buffer.Copy(result, has(0))
	}
	for member, partial := 1, has(0); member < end; member, partial = member+1, result {
		if err := job.Element.Reduce(result, partial, has(member), job.Reducer); err != nil {
			return err
		}
	}
	return nil
}
