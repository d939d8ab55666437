package node

import (
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// stagedShares is Allreduce or Reduce with each member reducing one part of each
// step, so that no member's traffic grows with their number. Staging, reducing
// and collecting are a step apart.
func (b *Comm) stagedShares(ctx context.Context, job *call.Job) (err error) {
	members := len(b.flags)
	p := b.plan(job, members, (job.Len+members-1)/members)
	share := func(of buffer.Buffer, step, member int) buffer.Buffer {
		return of.Window((step*members+member)*p.width, p.width)
	}

	stage := func(step int) error {
		err := b.claim(ctx, &p, step)
		for member := 0; member < members && err == nil; member++ {
			if data := share(job.Src, step, member); member != b.me {
				err = buffer.Fetch(b.part(job, &p, b.me, step, member, data.Len()), data)
			}
		}
		if err == nil {
			b.offer(&p, step)
		}
		return err
	}
	reduce := func(step int) error {
		if err := b.awaitOffers(ctx, &p, step, 0, members); err != nil {
			return err
		}
		own := share(job.Src, step, b.me)
		result := b.part(job, &p, holder(b.me), step, b.me, own.Len())
		err := fold(job, result, members, func(member int) buffer.Buffer {
			if member == b.me {
				return own
			}
			return b.part(job, &p, member, step, b.me, own.Len())
		})
		if err != nil {
			return err
		}
		b.advance(&p, step, reduced)
		return b.store(share(job.Dst, step, b.me), result)
	}
	collect := func(step int) error {
		err := b.awaitEach(ctx, 0, members, p.first+uint64(step), reduced)
		for member := 0; member < members && err == nil; member++ {
			if into := share(job.Dst, step, member); member != b.me {
				err = b.store(into, b.part(job, &p, holder(member), step, member, into.Len()))
			}
		}
		if err == nil {
			b.finish(&p, step)
		}
		return err
	}

	for step := 0; step < p.steps+2 && err == nil; step++ {
		if step < p.steps {
			err = stage(step)
		}
		if 1 <= step && step <= p.steps && err == nil {
			err = reduce(step - 1)
		}
		if 2 <= step && err == nil {
			err = collect(step - 2)
		}
	}
	return err
}

// holder returns the member in whose slot another puts its share of the result.
// That overwrites one of the first two operands, whose cache lines the reduction
// has just pulled over, and so halves the traffic between the cores.
// It beats streaming even between far cores.
func holder(member int) int { return max(0, 1-member) }
