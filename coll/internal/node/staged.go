package node

import (
	"cmp"
	"math/bits"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/internal/threshold"
)

// Processes cannot see each other's buffers. Long data goes through the rings in
// steps, and a member fills its next slot while the others empty its last.

const (
	// A call aims at so many steps, which overlap its copies, unless they would be too short to pay for their flags.
	leastSteps     = 4
	leastStepBytes = threshold.LeastStep
)

// A pipeline cuts a call into steps. Each step has a part for each block of the src.
type pipeline struct {
	first uint64 // the number of the first step
	steps int
	parts int
	width int // elements in a part
	pitch int // and from one of this member's parts to the next, which is less if they are short

	// What this member's cell says, which may have left its cache:
	declared      protocol
	declaredSteps int

	brief        bool // one short step, in one direction
	hasProtocols bool // the cells say how each src travels
	pulls        bool // none is staged
	restarted    bool // the cells are posted, so flags offer the first step too
}

// plan numbers the steps for so many parts, the longest of which has length elements.
func (c *Comm) plan(job *call.Job, parts, length int) {
	c.holdRing()
	p := pipeline{first: c.steps + 1, parts: parts, width: partWidth(job, stepBytes(job, parts, length), parts)}
	p.steps, p.pitch = max(1, (length+p.width-1)/p.width), pitchOf(p.width, length)
	c.steps += uint64(p.steps)
	c.pipeline = p
}

func stepBytes(job *call.Job, parts, length int) int {
	return min(threshold.Slot, max(leastStepBytes, length*max(1, job.Element.Size)/leastSteps*parts))
}

// partWidth returns the elements in a part of a step of so many bytes.
func partWidth(job *call.Job, bytes, parts int) int {
	if bytes /= parts; bytes >= line {
		bytes &^= line - 1
	}
	return max(1, bytes/max(1, job.Element.Size))
}

// pitchOf keeps the parts on cache lines of their own, if the longest has length elements.
func pitchOf(width, length int) int { return min(width, (min(length, width)+line-1)&^(line-1)) }

// slotAt returns a member's slot for a step.
func (c *Comm) slotAt(member int, step uint64) []byte {
	return c.rings[member][step&(c.lap-1)*threshold.Slot:][:threshold.Slot]
}

// useSlots has a call go round the first so many slots of the rings, a power of two.
func (c *Comm) useSlots(n uint64) { c.lap, c.reuse = n, min(n, cmp.Or(c.lap, n)) }

// slot returns n elements of a part in a member's slot. With each lap of the ring the parts move
// on within the slot, so that short steps too write lines that have left their readers' caches.
func (c *Comm) slot(job *call.Job, member, step, part, n int) buffer.Buffer {
	room, pitch := threshold.Slot, c.pipeline.pitch
	if job.Uneven() {
		if room = threshold.UnevenStep; member != c.me {
			pitch = c.declaredPitch(member)
		}
	}
	number, bytes := c.pipeline.first+uint64(step), uint32(max(1, pitch*job.Element.Size))
	lap := uint16(number >> bits.TrailingZeros64(c.slots))
	place := (uint32(lap) + uint32(part)) % (uint32(room) / bytes)
	return job.Element.Over(c.slotAt(member, number)[place*bytes:], n)
}

// nextStep moves the cursor on. It pauses a call that has had its turn, unless that is over.
func (c *Comm) nextStep(job *call.Job, steps int) error {
	c.step, c.phase = c.step+1, posting
	if c.budget -= c.pipeline.width * c.pipeline.parts * job.Element.Size; c.step < steps && (c.budget <= 0 || c.effort == progress.Post) {
		return progress.Preempted
	}
	return nil
}

// claim waits until this member's slot for a step is free.
func (c *Comm) claim(p *pipeline, step int) error {
	if step == 0 && !p.restarted { // the cell that will offer it can arrive meanwhile
		cache.WillFill(c.cell(c.me, c.calls), 1)
	}
	lastUse := max(p.first+uint64(step), c.reuse) - c.reuse
	if lastUse <= c.free {
		return nil
	}
	if c.pipelined && p.steps == 1 { // as in catchUp, one look at the others then serves several calls
		lastUse += c.reuse / 2
	}
	err := c.awaitEach(0, len(c.flags), consumed, lastUse)
	if err == nil {
		c.free = lastUse
	}
	return err
}

// offer tells the others that this member's slot for a step is filled. For the first step its cell says so.
func (c *Comm) offer(p *pipeline, step int) {
	if step == 0 && !p.restarted {
		cache.Fence()
		c.post()
	} else {
		c.publishStep(p, step, staged)
	}
}

// awaitOffers waits for the slots of a range of members. The first step meets them all, unless this is a root that runs ahead.
func (c *Comm) awaitOffers(p *pipeline, step, first, end int) error {
	if step > 0 || p.restarted {
		return c.awaitEach(first, end, staged, p.first+uint64(step))
	}
	if c.pipelined {
		return nil
	}
	c.free = p.first - 1 // whoever is in this call has finished the last
	return c.meetAll()
}

func (c *Comm) publishStep(p *pipeline, step int, which counterName) {
	cache.Fence()
	c.publish(&c.flags[c.me][which].Uint64, p.first+uint64(step))
}
