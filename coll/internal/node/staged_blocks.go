package node

import (
	"cmp"
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// stagedBlocks has each member stage its src, and take what it needs from the slots of the others a step later.
func (b *Comm) stagedBlocks(ctx context.Context, job *call.Job) error {
	parts, myPart, longest := 1, 0, job.SrcBlock
	if job.Collective.Scatters() {
		parts, myPart = len(b.flags), b.me
		for member := range parts {
			_, n := job.SrcRange(member)
			longest = max(longest, n)
		}
	}
	p := b.plan(job, parts, longest)
	from, length := job.SrcRange(b.me)
	own := job.Src.Window(from, length)
	// In place, a reduction can overwrite this member's operand before its turn.
	stageOwn := job.InPlace && job.Collective.Reduces() && (b.me > 1 || job.Dst != own)
	first, end := job.Sources(b.me, len(b.flags))

	stage := func(step int) (err error) {
		if job.Src.Len() == 0 {
			return nil
		}
		err = b.claim(ctx, &p, step)
		for part := 0; part < parts && err == nil; part++ {
			if parts == 1 || part != b.me || stageOwn {
				data := job.Src.Sub(job.SrcRange(part)).Window(step*p.width, p.width)
				err = b.fill(b.part(job, &p, b.me, step, part, data.Len()), data)
			}
		}
		return err
	}
	collect := func(step int) error {
		at := min(length, step*p.width)
		n := min(p.width, length-at)
		if err := b.awaitOffers(ctx, &p, step, first, end); err != nil || n == 0 {
			return err
		}
		has := func(member int) buffer.Buffer {
			if member == b.me && !stageOwn {
				return own.Sub(at, n)
			}
			return b.part(job, &p, member, step, myPart, n)
		}
		if !b.streams || !job.Collective.Reduces() || job.Dst.Len() == 0 {
			return b.take(job, at, n, job.Dst.Window(at, n), has)
		}
		result := b.temporary(0, job, n)
		return cmp.Or(b.take(job, at, n, result, has), b.store(job.Dst.Sub(at, n), result))
	}

	for step := range p.steps + 1 {
		if step < p.steps {
			if err := stage(step); err != nil {
				return err
			}
			b.offer(&p, step)
		}
		if step > 0 {
			if err := collect(step - 1); err != nil {
				return err
			}
			b.finish(&p, step-1)
		}
	}
	return nil
}
