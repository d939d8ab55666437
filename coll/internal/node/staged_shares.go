package node

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/internal/threshold"
)

// planShares cuts steps that the groups of an intercommunicator agree on.
func (c *Comm) planShares(job *call.Job) {
	// A member writes the lines that it has read last, so it gains if they are still in its cache.
	c.useSlots(max(cache.LeastRing/threshold.Slot, c.slots/2))
	parts := max(job.Local.Size, job.Peers.Size)
	c.plan(job, parts, (job.Len+parts-1)/parts)
}

// stagedShares is Allreduce or Reduce with each member reducing one share of each
// step, so that no member's traffic grows with their number. Staging, reducing
// and collecting are a step apart.
func (c *Comm) stagedShares(job *call.Job) error {
	p, local, peers := &c.pipeline, job.Local, job.Peers
	// share returns what a member of a group reduces of a buffer, and where that lies in a slot.
	share := func(of buffer.Buffer, step int, group call.Range, member int) (_ buffer.Buffer, at int) {
		all, width := p.parts*p.width, p.width
		if group.Size != p.parts {
			width = (all + group.Size - 1) / group.Size
		}
		at = min(all, (member-group.First)*width)
		return of.Window(step*all+at, min(width, all-at)), at
	}
	// A share keeps its place from lap to lap, since its member has read a result there last.
	slot := func(member, step, at, n int) buffer.Buffer {
		return job.Element.Over(c.slotAt(member, p.first+uint64(step))[at*job.Element.Size:], n)
	}

	stage := func(step int) error {
		err := c.claim(p, step)
		for member := peers.First; member < peers.End() && err == nil; member++ {
			if data, at := share(job.Src, step, peers, member); member != c.me {
				err = buffer.CopyWith(cache.Fetch, slot(c.me, step, at, data.Len()), data)
			}
		}
		if err == nil {
			c.offer(p, step)
		}
		return err
	}
	reduce := func(step int) error {
		if err := c.awaitOffers(p, step, peers.First, peers.End()); err != nil {
			return err
		}
		own, at := share(job.Src, step, local, c.me)
		result := slot(holder(job, c.me), step, at, own.Len())
		err := c.fold(job, result, peers.First, peers.End(), func(member int) buffer.Buffer {
			if member == c.me {
				return own
			}
			return slot(member, step, at, own.Len())
		})
		if err != nil {
			return err
		}
		c.publishStep(p, step, reduced)
		into, _ := share(job.Dst, step, local, c.me)
		return c.store(into, result)
	}
	collect := func(step int) error {
		err := c.awaitEach(local.First, local.End(), reduced, p.first+uint64(step))
		for member := local.First; member < local.End() && err == nil; member++ {
			if into, at := share(job.Dst, step, local, member); member != c.me {
				err = c.store(into, slot(holder(job, member), step, at, into.Len()))
			}
		}
		if err == nil {
			c.publishStep(p, step, consumed)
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
func holder(job *call.Job, member int) int {
	if member == job.Peers.First {
		return member + 1
	}
	return job.Peers.First
}
