package node

import (
	"cmp"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

func (c *Comm) planBlocks(job *call.Job) {
	parts, longest := 1, job.SrcBlock
	if job.Collective.Scatters() {
		parts = len(c.flags)
		for member := range parts {
			_, n := job.SrcRange(member)
			longest = max(longest, n)
		}
	}
	c.plan(job, parts, longest)
}

// stagedBlocks has each member stage its src, and take what it needs from the slots of the others a step later.
func (c *Comm) stagedBlocks(job *call.Job) error {
	p := &c.pipeline
	parts, myPart := p.parts, min(c.me, p.parts-1)
	from, length := job.SrcRange(c.me)
	own := job.Src.Window(from, length)
	// In place, a reduction can overwrite this member's operand before its turn.
	stageOwn := job.InPlace && job.Collective.Reduces() && (c.me > 1 || job.Dst != own)
	first, end := job.Sources(c.me, len(c.flags))

	stage := func(step int) (err error) {
		if job.Src.Len() == 0 {
			return nil
		}
		err = c.claim(p, step)
		for part := 0; part < parts && err == nil; part++ {
			if parts == 1 || part != c.me || stageOwn {
				data := job.Src.Sub(job.SrcRange(part)).Window(step*p.width, p.width)
				err = c.fill(c.part(job, p, c.me, step, part, data.Len()), data)
			}
		}
		return err
	}
	collect := func(step int) error {
		at := min(length, step*p.width)
		n := min(p.width, length-at)
		if err := c.awaitOffers(p, step, first, end); err != nil || n == 0 {
			return err
		}
		has := func(member int) buffer.Buffer {
			if member == c.me && !stageOwn {
				return own.Sub(at, n)
			}
			return c.part(job, p, member, step, myPart, n)
		}
		if !c.streams || !job.Collective.Reduces() || job.Dst.Len() == 0 {
			return c.take(job, at, n, job.Dst.Window(at, n), has)
		}
		result := c.temporary(0, job, n)
		return cmp.Or(c.take(job, at, n, result, has), c.store(job.Dst.Sub(at, n), result))
	}

	for c.step <= p.steps {
		if c.step < p.steps && c.phase == posting {
			if err := stage(c.step); err != nil {
				return err
			}
			c.offer(p, c.step)
		}
		if c.phase = collecting; c.step > 0 {
			if err := collect(c.step - 1); err != nil {
				return err
			}
			c.finish(p, c.step-1)
		}
		if err := c.nextStep(job, p.steps+1); err != nil {
			return err
		}
	}
	return nil
}
