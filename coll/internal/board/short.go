package board

import (
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// short has each member post its data in its cell, and fold all the cells.
// It takes one transfer of a cache line from core to core.
func (b *Board) short(ctx context.Context, job *call.Job) error {
	if err := buffer.Copy(b.posted(job, b.me), job.Src); err != nil {
		return err
	}
	b.announce()
	if err := b.meetFirst(ctx, len(b.desks)); err != nil {
		return err
	}
	partial := b.posted(job, 0)
	for member := 1; member < len(b.desks); member++ {
		if err := buffer.Reduce(job.Dst, partial, b.posted(job, member), job.Reducer); err != nil {
			return err
		}
		partial = job.Dst
	}
	return buffer.Copy(job.Dst, partial)
}

func (b *Board) posted(job *call.Job, member int) buffer.Buffer {
	c, n := b.cell(member), job.Src.Len()
	if n*job.Element.Size <= inlineBytes {
		return job.Element.Over(c.inline[:], n)
	}
	return job.Element.Over(c.data[:], n)
}
