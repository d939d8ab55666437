package board

import (
	"cmp"
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
)

// Processes cannot see each other's buffers. Long data goes through the rings in
// steps, and a member fills its next slot while the others empty its last.

const (
	// A call aims at so many steps, which overlap its copies, unless they would be too short to pay for their flags.
	leastSteps     = 4
	leastStepBytes = 32 << 10
	// Two members reduce the whole of so many bytes each, rather than meet twice.
	sharesBytes = 8 << 10
)

// A pipeline cuts a call into steps. Each step has a part for each block of the src.
type pipeline struct {
	first uint64 // the number of the first step
	steps int
	width int // elements in a part
}

// plan numbers the steps for so many parts, the longest of which has length elements.
func (b *Board) plan(job *call.Job, parts, length int) pipeline {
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
func (b *Board) part(job *call.Job, p *pipeline, member, step, part, n int) buffer.Buffer {
	slot := &b.rings[member][(p.first+uint64(step))%slots]
	return job.Element.Over(slot[part*p.width*job.Element.Size:], n)
}

// awaitEach waits until a counter of each other member in a range has reached a step.
func (b *Board) awaitEach(ctx context.Context, first, end int, step uint64, which func(*desk) *counter) (err error) {
	for member := first; member < end && err == nil; member++ {
		if member != b.me {
			err = b.await(ctx, member, &which(&b.desks[member]).Uint64, step)
		}
	}
	return err
}

func staged(d *desk) *counter   { return &d.staged }
func reduced(d *desk) *counter  { return &d.reduced }
func consumed(d *desk) *counter { return &d.consumed }

// claim waits until this member's slot for a step is free.
func (b *Board) claim(ctx context.Context, p *pipeline, step int) error {
	if step%tilesPerLook == tilesPerLook-1 && ctx.Err() != nil {
		return fault.Ended(ctx)
	}
	if number := p.first + uint64(step); number > b.free+slots {
		b.free = number - slots
		return b.awaitEach(ctx, 0, len(b.desks), b.free, consumed)
	}
	return nil
}

func (b *Board) advance(p *pipeline, step int, which func(*desk) *counter) {
	b.publish(&which(&b.desks[b.me]).Uint64, p.first+uint64(step))
}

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
					err = buffer.Copy(b.part(job, &p, b.me, step, part, data.Len()), data)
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
			b.advance(&p, step-1, consumed)
		}
	}
	return err
}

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
					err = buffer.Copy(b.part(job, &p, b.me, step, member, data.Len()), data)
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
			b.advance(&p, done, consumed)
		}
	}
	return err
}

// holder returns the member in whose slot another puts its share of the result.
// That overwrites one of the first two operands, whose cache lines the reduction
// has just pulled over, and so halves the traffic between the cores.
func holder(member int) int { return max(0, 1-member) }
