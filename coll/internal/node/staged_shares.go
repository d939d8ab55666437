package node

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
)

// stagedShares is Allreduce or Reduce with each member reducing one part of each
// step, so that no member's traffic grows with their number. Staging, reducing
// and collecting are a step apart.
func (c *Comm) stagedShares(job *call.Job) error {
	members, p := len(c.flags), &c.pipeline
	share := func(of buffer.Buffer, step, member int) buffer.Buffer {
		return of.Window((step*members+member)*p.width, p.width)
	}

	stage := func(step int) error {
		err := c.claim(p, step)
		for member := 0; member < members && err == nil; member++ {
			if data := share(job.Src, step, member); member != c.me {
				err = buffer.CopyWith(cache.Fetch, c.part(job, p, c.me, step, member, data.Len()), data)
			}
		}
		if err == nil {
			c.offer(p, step)
		}
		return err
	}
	reduce := func(step int) error {
		if err := c.awaitOffers(p, step, 0, members); err != nil {
			return err
		}
		own := share(job.Src, step, c.me)
		result := c.part(job, p, holder(c.me), step, c.me, own.Len())
		err := fold(job, result, members, func(member int) buffer.Buffer {
			if member == c.me {
				return own
			}
			return c.part(job, p, member, step, c.me, own.Len())
		})
		if err != nil {
			return err
		}
		c.publishStep(p, step, reduced)
		return c.store(share(job.Dst, step, c.me), result)
	}
	collect := func(step int) error {
		err := c.awaitEach(0, members, reduced, p.first+uint64(step))
		for member := 0; member < members && err == nil; member++ {
			if into := share(job.Dst, step, member); member != c.me {
				err = c.store(into, c.part(job, p, holder(member), step, member, into.Len()))
			}
		}
		if err == nil {
			c.finish(p, step)
		}
		return err
	}

	for c.step < p.steps+2 {
		if c.phase == posting && c.step < p.steps {
			if err := stage(c.step); err != nil {
				return err
			}
		}
		if c.phase = max(c.phase, working); c.phase == working && 1 <= c.step && c.step <= p.steps {
			if err := reduce(c.step - 1); err != nil {
				return err
			}
		}
		if c.phase = collecting; 2 <= c.step {
			if err := collect(c.step - 2); err != nil {
				return err
			}
		}
		if err := c.nextStep(job, p.steps+2); err != nil {
			return err
		}
	}
	return nil
}

// holder returns the member in whose slot another puts its share of the result.
// That overwrites one of the first two operands, whose cache lines the reduction
// has just pulled over, and so halves the traffic between the cores.
// It beats streaming even between far cores.
func holder(member int) int { return max(0, 1-member) }
