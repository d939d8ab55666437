package node

import (
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/sched"
)

// Processes cannot see each other's buffers. Long data goes through the rings in
// steps, and a member fills its next slot while the others empty its last.

const (
	// A call aims at so many steps, which overlap its copies, unless they would be too short to pay for their flags.
	leastSteps     = 4
	leastStepBytes = sched.LeastStepBytes
	// stepsPerLook is how often a long call looks at its context.
	stepsPerLook = 64
)

// A pipeline cuts a call into steps. Each step has a part for each block of the src.
type pipeline struct {
	first uint64 // the number of the first step
	steps int
	width int // elements in a part
}

// plan numbers the steps for so many parts, the longest of which has length elements.
func (b *Comm) plan(job *call.Job, parts, length int) pipeline {
	size := max(1, job.Element.Size)
	bytes := min(slotBytes, max(leastStepBytes, length*size/leastSteps*parts)) / parts
	if bytes >= line {
		bytes &^= line - 1
	}
	p := pipeline{first: b.steps + 1, width: max(1, bytes/size)}
	p.steps = max(1, (length+p.width-1)/p.width)
	b.steps += uint64(p.steps)
	return p
}

// part returns the first n elements of a part of a member's slot.
func (b *Comm) part(job *call.Job, p *pipeline, member, step, part, n int) buffer.Buffer {
	slot := &b.rings[member].slots[(p.first+uint64(step))%slots]
	return job.Element.Over(slot[part*p.width*job.Element.Size:], n)
}

// awaitEach waits until a counter of each other member in a range has reached a step.
func (b *Comm) awaitEach(ctx context.Context, first, end int, step uint64, which func(*flags) *counter) (err error) {
	for member := first; member < end && err == nil; member++ {
		if member != b.me {
			err = b.await(ctx, member, &which(&b.flags[member]).Uint64, step)
		}
	}
	return err
}

func staged(d *flags) *counter   { return &d.staged }
func reduced(d *flags) *counter  { return &d.reduced }
func consumed(d *flags) *counter { return &d.consumed }

// claim waits until this member's slot for a step is free.
func (b *Comm) claim(ctx context.Context, p *pipeline, step int) error {
	if step%stepsPerLook == stepsPerLook-1 && ctx.Err() != nil {
		return fault.Ended(ctx)
	}
	lastUse := max(p.first+uint64(step), slots) - slots
	if lastUse > b.free {
		if err := b.awaitEach(ctx, 0, len(b.flags), lastUse, consumed); err != nil {
			return err
		}
	}
	if hasProbe(lastUse) {
		b.timeProbe()
	}
	return nil
}

// offer tells the others that this member's slot for a step is filled. For the first step its cell says so.
func (b *Comm) offer(p *pipeline, step int) {
	if step == 0 {
		buffer.Fence()
		b.post()
	} else {
		b.advance(p, step, staged)
	}
}

// awaitOffers waits for the slots of a range of members. The first step meets them all.
func (b *Comm) awaitOffers(ctx context.Context, p *pipeline, step, first, end int) error {
	if step > 0 {
		return b.awaitEach(ctx, first, end, p.first+uint64(step), staged)
	}
	b.free = p.first - 1 // whoever is in this call has finished the last
	return b.meetAll(ctx)
}

func (b *Comm) advance(p *pipeline, step int, which func(*flags) *counter) {
	buffer.Fence()
	b.publish(&which(&b.flags[b.me]).Uint64, p.first+uint64(step))
}

// finish tells the others that this member is done with their slots for a step.
func (b *Comm) finish(p *pipeline, step int) {
	if hasProbe(p.first + uint64(step)) {
		b.writeProbe()
	}
	b.advance(p, step, consumed)
}
