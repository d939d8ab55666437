package board

import (
	"cmp"
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// Two members reduce the whole of so many bytes each, rather than meet twice.
const sharesBytes = 8 << 10

// relayShares is Allreduce with each member reducing one part of each step, so
// that the traffic does not grow with the members. Staging, reducing and
// collecting are a step apart.
func (b *Board) relayShares(ctx context.Context, job *call.Job) (err error) {
	members := len(b.desks)
	p := b.plan(job, members, (job.Len+members-1)/members)
	share := func(of buffer.Buffer, step, member int) buffer.Buffer {
		return of.Window((step*members+member)*p.width, p.width)
	}

	b.announce()
	for step := 0; step < p.steps+2 && err == nil; step++ {
		if step < p.steps {
			err = b.claim(ctx, &p, step)
			for member := 0; member < members && err == nil; member++ {
				if data := share(job.Src, step, member); member != b.me {
					err = buffer.Fetch(b.part(job, &p, b.me, step, member, data.Len()), data)
				}
			}
			if err != nil {
				return err
			}
			b.advance(&p, step, staged)
		}
		if step == 1 {
			err = b.meetAll(ctx)
		}
		if ready := step - 1; ready >= 0 && ready < p.steps && err == nil {
			if err = b.awaitEach(ctx, 0, members, p.first+uint64(ready), staged); err != nil {
				return err
			}
			own := share(job.Src, ready, b.me)
			result := b.part(job, &p, holder(b.me), ready, b.me, own.Len())
			err = b.take(job, 0, 0, result, func(member int) buffer.Buffer {
				if member == b.me {
					return own
				}
				return b.part(job, &p, member, ready, b.me, own.Len())
			})
			if err = cmp.Or(err, b.put(share(job.Dst, ready, b.me), result)); err != nil {
				return err
			}
			b.advance(&p, ready, reduced)
		}
		if done := step - 2; done >= 0 && err == nil {
			err = b.awaitEach(ctx, 0, members, p.first+uint64(done), reduced)
			for member := 0; member < members && err == nil; member++ {
				if into := share(job.Dst, done, member); member != b.me {
					err = b.put(into, b.part(job, &p, holder(member), done, member, into.Len()))
				}
			}
			b.finish(&p, done)
		}
	}
	return err
}

// holder returns the member in whose slot another puts its share of the result.
// That overwrites one of the first two operands, whose cache lines the reduction
// has just pulled over, and so halves the traffic between the cores.
// It beats streaming even between far cores.
func holder(member int) int { return max(0, 1-member) }
