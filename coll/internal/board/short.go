package board

import (
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// short has each member post its data in its cell, and fold all the cells.
// It takes one transfer of a cache line from core to core.
func (b *Board) short(ctx context.Context, job *call.Job) error {
	e, n := job.Element, job.Len
	at := inlineAt
	if n*e.Size > inlineBytes {
		at = dataAt
	}
	if err := buffer.Copy(e.Over(b.cell(b.me).data[at:], n), job.Src); err != nil {
		return err
	}
	b.announce()
	if err := b.meetFirst(ctx, len(b.desks)); err != nil {
		return err
	}
	// A line that another core has read may have left this one's cache, so src stands in for the own cell.
	posted := func(member int) buffer.Buffer {
		if member == b.me && (member < 2 || !job.InPlace) {
			return job.Src
		}
		return e.Over(b.cell(member).data[at:], n)
	}
	partial := posted(0)
	if len(b.desks) == 1 {
		return buffer.Copy(job.Dst, partial)
	}
	for member := 1; member < len(b.desks); member++ {
		if err := e.Reduce(job.Dst, partial, posted(member), job.Reducer); err != nil {
			return err
		}
		partial = job.Dst
	}
	return nil
}
