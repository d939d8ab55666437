package board

import (
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// relay has each member stage its src, and take what it needs from the slots of the others.
func (b *Board) relay(ctx context.Context, job *call.Job) (err error) {
	parts, myPart, longest := 1, 0, job.SrcBlock
	if job.Collective.Deals() {
		parts, myPart = len(b.desks), b.me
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
	first, end := job.Sources(b.me, len(b.desks))

	b.announce()
	for step := 0; step <= p.steps && err == nil; step++ {
		if step < p.steps && job.Src.Len() > 0 {
			err = b.claim(ctx, &p, step)
			for part := 0; part < parts && err == nil; part++ {
				if parts == 1 || part != b.me || stageOwn {
					data := job.Src.Sub(job.SrcRange(part)).Window(step*p.width, p.width)
					err = b.fill(b.part(job, &p, b.me, step, part, data.Len()), data)
				}
			}
			if err != nil {
				return err
			}
			b.advance(&p, step, staged)
		}
		if step == 0 {
			continue
		}
		if step == 1 {
			err = b.meetAll(ctx)
		}
		at := min(length, (step-1)*p.width)
		if n := min(p.width, length-at); n > 0 && err == nil {
			if err = b.awaitEach(ctx, first, end, p.first+uint64(step-1), staged); err == nil {
				result, streamed := job.Dst.Window(at, n), b.streams && job.Collective.Reduces() && job.Dst.Len() > 0
				if streamed {
					result = b.temporary(0, job, n)
				}
				err = b.take(job, at, n, result, func(member int) buffer.Buffer {
					if member == b.me && !stageOwn {
						return own.Sub(at, n)
					}
					return b.part(job, &p, member, step-1, myPart, n)
				})
				if streamed && err == nil {
					err = b.put(job.Dst.Sub(at, n), result)
				}
			}
		}
		if err == nil {
			b.finish(&p, step-1)
		}
	}
	return err
}
