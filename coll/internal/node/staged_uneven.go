package node

import (
	"encoding/binary"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/progress"
)

// When only pairs of members know their lengths, each says in its cell how many steps it
// needs, and gives the length of each of its parts. One whose parts fit in its cell
// needs none:
//
//	inline: 0, and the lengths, in 32 bits each; then the parts, back to back
//	staged: the steps, in 32 bits; the lengths, in 64, follow the parts in its first slot

const unevenStepBytes = 64 << 10

var order = binary.NativeEndian

func inlineHeaderBytes(parts int) int { return (4*(1+parts) + 7) &^ 7 }

func (c *Comm) stepsOf(member int) int   { return int(order.Uint32(c.cell(member, c.calls).data[:])) }
func (c *Comm) isInline(member int) bool { return c.stepsOf(member) == 0 }

// lengths returns the place of a staged member's length for a part.
func (c *Comm) lengths(member, part int) []byte {
	return c.rings[member].slots[c.pipeline.first%slots][unevenStepBytes+8*part:]
}

// myPart returns which part of a peer's src is for this member.
func (c *Comm) myPart(job *call.Job) int {
	return min(c.me-job.Local.First, partsOf(job, job.Local.Size)-1)
}

// inline returns what an inline member has for this one.
func (c *Comm) inline(job *call.Job, member int) buffer.Buffer {
	data, mine, before := c.cell(member, c.calls).data[:], c.myPart(job), 0
	for part := range mine {
		before += int(order.Uint32(data[4+4*part:]))
	}
	start := inlineHeaderBytes(partsOf(job, job.Local.Size)) + before*job.Element.Size
	return job.Element.Over(data[start:], int(order.Uint32(data[4+4*mine:])))
}

// planUneven cuts steps that the groups of an intercommunicator agree on. It has yet to learn how many.
func (c *Comm) planUneven(job *call.Job) {
	most := partsOf(job, max(job.Local.Size, job.Peers.Size))
	c.pipeline = pipeline{first: c.steps + 1, parts: partsOf(job, job.Peers.Size), width: partWidth(job, unevenStepBytes, most), uneven: true}
}

// stagedUneven has the members agree on the steps, and goes on as stagedBlocks.
func (c *Comm) stagedUneven(job *call.Job) error {
	p := &c.pipeline
	if c.step == 0 && c.phase == posting {
		if err := c.postUneven(job); err != nil {
			return err
		}
		if c.phase = working; c.effort == progress.Post {
			return progress.Preempted
		}
	}
	if c.step == 0 {
		if err := c.awaitOffers(p, 0, 0, 0); err != nil {
			return err
		}
		if err := c.compareLengths(job); err != nil {
			return err
		}
		for member := range c.flags {
			p.steps = max(p.steps, c.stepsOf(member))
		}
		if p.steps == 0 {
			return c.collectBlocks(job, 0)
		}
		c.holdRing()
		c.steps, c.step, c.phase = c.steps+uint64(p.steps), 1, posting
	}
	return c.stagedBlocks(job)
}

func (c *Comm) postUneven(job *call.Job) error {
	p, data, size := &c.pipeline, c.cell(c.me, c.calls).data[:], job.Element.Size
	longest, bytes := 0, inlineHeaderBytes(p.parts)
	for part := range p.parts {
		longest, bytes = max(longest, job.SrcFor(part).Len()), min(bytes+min(c.outgoing(job, part).Bytes(), len(data)), len(data)+1)
	}
	if bytes > len(data) || longest > min(p.width, cellBytes) {
		c.holdRing()
		if err := c.claim(p, 0); err != nil {
			return err
		}
		if err := c.stageBlocks(job, 0); err != nil {
			return err
		}
		for part := range p.parts {
			order.PutUint64(c.lengths(c.me, part), uint64(c.outgoing(job, part).Len()))
		}
		order.PutUint32(data, uint32(max(1, (longest-1)/p.width+1)))
		c.offer(p, 0)
		return nil
	}
	order.PutUint32(data, 0)
	for part, at := 0, inlineHeaderBytes(p.parts); part < p.parts; part++ {
		block := c.outgoing(job, part)
		if order.PutUint32(data[4+4*part:], uint32(block.Len())); block.Len() > 0 {
			block.PackInto(data[at:])
			at += block.Len() * size
		}
	}
	c.post()
	return nil
}

func (c *Comm) compareLengths(job *call.Job) error {
	first, end := job.Sources(c.me)
	for member := first; member < end; member++ {
		var sent int
		switch {
		case member == c.me:
			continue
		case c.isInline(member):
			sent = int(order.Uint32(c.cell(member, c.calls).data[4+4*c.myPart(job):]))
		default:
			sent = int(order.Uint64(c.lengths(member, c.myPart(job))))
		}
		if expected := job.DstFor(member - first).Len(); sent != expected {
			return &failure.Mismatch{Member: c.memberOf(member), Sent: sent, Expected: expected}
		}
	}
	return nil
}
