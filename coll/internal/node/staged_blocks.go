package node

import (
	"cmp"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/internal/threshold"
)

// partsOf returns how many parts a src has, each for a peer of its own or else one for all.
func partsOf(job *call.Job, peers int) int {
	if job.Collective.Scatters() {
		return peers
	}
	return 1
}

// mostParts is the same in both groups of an intercommunicator, so that they cut alike.
func mostParts(job *call.Job) int { return partsOf(job, max(job.Local.Size, job.Peers.Size)) }

// longestBlock is the same on all members, unless the job is Uneven.
func longestBlock(job *call.Job) (longest int) {
	for part := range partsOf(job, job.Peers.Size) {
		_, n := job.SrcRange(part)
		longest = max(longest, n)
	}
	return longest
}

func (c *Comm) planBlocks(job *call.Job) {
	c.useSlots(c.slots)
	longest, p := longestBlock(job), &c.pipeline
	c.plan(job, mostParts(job), longest)
	p.parts = partsOf(job, job.Peers.Size)
	p.brief = job.Collective.OneWay() && p.steps == 1 && longest*job.Element.Size < threshold.Brief
}

// claimNextSlot starts fetching the lines that this member would write if the call came again.
func (c *Comm) claimNextSlot(job *call.Job) {
	for part := range c.pipeline.parts {
		if n := c.outgoing(job, part).Len(); n > 0 {
			cache.WillWrite(c.slot(job, c.me, 1, part, n).Memory())
		}
	}
}

// stagesOwn reports whether a reduction in place could overwrite this member's operand before its turn.
func (c *Comm) stagesOwn(job *call.Job) bool {
	return job.InPlace && job.Collective.Reduces() && (c.me > 1 || job.Dst != job.SrcFor(c.me))
}

// keptPart returns the part of src that no other member reads. If there is none, that is out of range.
func (c *Comm) keptPart(job *call.Job) int {
	if !job.Collective.Scatters() || c.stagesOwn(job) {
		return -1
	}
	return c.me - job.Peers.First
}

// outgoing returns a part of src, or nothing if it is the kept one.
func (c *Comm) outgoing(job *call.Job, part int) buffer.Buffer {
	if part == c.keptPart(job) {
		return buffer.Buffer{}
	}
	return job.SrcFor(part)
}

// stageBlocks fills this member's slot for a step.
func (c *Comm) stageBlocks(job *call.Job, step int) (err error) {
	p := &c.pipeline
	if job.Src.Len() == 0 && len(job.Srcs) == 0 {
		return nil
	}
	write := c.writer.Copy
	if p.brief {
		write = cache.Refill
	} else if c.streams {
		write = c.writer.CopyCold
	}
	err = c.claim(p, step)
	for part := 0; part < p.parts && err == nil; part++ {
		data := c.outgoing(job, part).Window(step*p.width, p.width)
		err = buffer.CopyWith(write, c.slot(job, c.me, step, part, data.Len()), data)
	}
	return err
}

// incoming returns n elements of what a member has for this one in a step.
func (c *Comm) incoming(job *call.Job, member, step, n int) buffer.Buffer {
	p, rank := &c.pipeline, c.me-job.Local.First
	switch {
	case member == c.me && !c.stagesOwn(job):
		return job.SrcFor(rank).Sub(step*p.width, n)
	case p.hasProtocols && c.protocolOf(member) == inlineProtocol:
		return c.inline(job, member).Sub(step*p.width, n)
	case job.Collective.Scatters():
		return c.slot(job, member, step, rank, n)
	}
	return c.slot(job, member, step, 0, n)
}

// collectBlocks fills a step's window of each block of dst.
func (c *Comm) collectBlocks(job *call.Job, step int) (err error) {
	width := c.pipeline.width
	first, end := job.Sources(c.me)
	if !job.Collective.Reduces() {
		for member := first; member < end && err == nil; member++ {
			if dst := job.DstFor(member-first).Window(step*width, width); dst.Len() > 0 {
				err = c.store(dst, c.incoming(job, member, step, dst.Len()))
			}
		}
		return err
	}
	dst := job.Dst.Window(step*width, width)
	has := func(member int) buffer.Buffer { return c.incoming(job, member, step, dst.Len()) }
	switch {
	case dst.Len() == 0:
		return nil
	case !c.streams:
		return c.fold(job, dst, first, end, has)
	}
	result := c.temporary(0, job, dst.Len())
	return cmp.Or(c.fold(job, result, first, end, has), c.store(dst, result))
}

// stagedBlocks has each member stage its src, and take what it needs from the slots of the others a step later.
func (c *Comm) stagedBlocks(job *call.Job) error {
	p := &c.pipeline
	first, end := job.Sources(c.me)
	for c.step <= p.steps {
		if c.step < p.steps && c.phase == posting {
			if err := c.stageBlocks(job, c.step); err != nil {
				return err
			}
			if c.offer(p, c.step); p.brief {
				c.claimNextSlot(job)
			}
		}
		if c.phase = collecting; c.step > 0 {
			if err := c.awaitOffers(p, c.step-1, first, end); err != nil {
				return err
			}
			if err := c.collectBlocks(job, c.step-1); err != nil {
				return err
			}
			c.publishStep(p, c.step-1, consumed)
		}
		if err := c.nextStep(job, p.steps+1); err != nil {
			return err
		}
	}
	return nil
}
