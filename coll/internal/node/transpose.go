package node

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/internal/threshold"
)

// A core can write a line that it has just read at once, whereas one that it wrote last must first come back
// from its reader. So where members exchange parts in pairs, the slots are transposed on every other lap of the
// rings: each member writes a part where the part from the same peer was. That takes rings which are never freed,
// and slots without descriptors: a member stages its first step before it knows whether the slot's owner does.

// A call whose blocks would fill so many rings is bound by memory. Between far cores it is then up to
// a quarter faster to write the slots past the caches, which leaves nothing for transposing to gain.
const mostTransposedRings = 8

// transposedPitch returns the elements from one part of a slot to the next, or 0 unless the job is transposed.
// The pitch does not depend on the length, so that calls which differ still use the same lines.
func (c *Comm) transposedPitch(job *call.Job) int {
	if !c.keepsRings || len(c.flags) > mostDescribedInCell || job.Collective.OneWay() || !job.Collective.Scatters() && len(c.flags) != 2 {
		return 0
	}
	switch {
	case job.Uneven():
		return partWidth(job, threshold.UnevenStep, mostParts(job))
	case longestBlock(job)*job.Element.Size >= mostTransposedRings*len(c.rings[c.me])/len(c.flags):
		return 0
	}
	return partWidth(job, threshold.Slot, mostParts(job))
}

// transposedSlot is slot for such a job. If member is not this one, the part is for this one.
func (c *Comm) transposedSlot(job *call.Job, member, step, part, n int) buffer.Buffer {
	number := c.pipeline.first + uint64(step)
	switch onOddLap := number&c.slots != 0; {
	case !onOddLap:
	case !job.Collective.Scatters():
		member = 1 - member
	case member == c.me:
		member, part = job.Peers.First+part, c.me-job.Local.First
	default:
		member, part = c.me, member-job.Peers.First
	}
	return job.Element.Over(c.slotAt(member, number)[part*c.pipeline.transposed*job.Element.Size:], n)
}
