package board

import (
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// short has each member post its src in its cell, and take what it needs from
// the cells of all. That is one transfer of a cache line from core to core.
func (b *Board) short(ctx context.Context, job *call.Job) error {
	e, length, at := job.Element, b.longestSrc(job), inlineAt
	if length*e.Size > inlineBytes {
		at = dataAt
	}
	if err := buffer.Copy(e.Over(b.cell(b.me).data[at:], job.Src.Len()), job.Src); err != nil {
		return err
	}
	b.announce()
	if err := b.meetAll(ctx); err != nil {
		return err
	}
	from, n := job.SrcRange(b.me)
	// A line that another core has read may have left this one's cache, so src stands in for the own cell.
	srcIsSafe := job.Src.Packed() && (!job.InPlace || b.me < 2 && !job.Collective.Deals())
	return b.take(job, 0, n, job.Dst, func(member int) buffer.Buffer {
		if member == b.me && srcIsSafe {
			return job.Src.Sub(from, n)
		}
		return e.Over(b.cell(member).data[at+from*e.Size:], n)
	})
}

// take fills n elements from at on of each block of this member's dst, from what
// the members have for it. A reduction goes to result instead.
func (b *Board) take(job *call.Job, at, n int, result buffer.Buffer, has func(member int) buffer.Buffer) error {
	first, end := job.Sources(b.me, len(b.desks))
	if !job.Collective.Reduces() {
		for member := first; member < end; member++ {
			if err := buffer.Copy(job.DstFor(member).Sub(at, n), has(member)); err != nil {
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
