package node

import (
	"cmp"
	"encoding/binary"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/internal/threshold"
)

// Under sched.ByProtocol each process decides how its src travels, since only it knows its
// lengths and its layout. Its cell starts with the protocol and the steps that staging would take:
//
//	inline:  then its longest part, the lengths of its parts, and the parts, back to back
//	staged:  then the lengths of its parts; its first slot has the first step, and the lengths if the cell cannot

type protocol uint8

const (
	inlineProtocol protocol = iota
	stagedProtocol
)

const (
	// A descriptor is a part's length and its address.
	descriptorBytes = 16
	// In a cell they follow the protocol and the exposure, if there are at most so many members.
	descriptorsAt       = 32
	mostDescribedInCell = (inlineBytes + cellBytes - descriptorsAt) / descriptorBytes
)

var order = binary.NativeEndian

// A cell's first byte is the protocol. Unless that is inline, its third and fourth hold the pitch of an Uneven job, and the next four the steps.
func (c *Comm) header(member int) []byte       { return c.cell(member, c.calls).data[:] }
func (c *Comm) protocolOf(member int) protocol { return protocol(c.header(member)[0]) }
func (c *Comm) declaredPitch(member int) int   { return int(order.Uint16(c.header(member)[2:])) + 1 }

func (c *Comm) descriptor(member, part int) []byte {
	if len(c.flags) <= mostDescribedInCell {
		return c.header(member)[descriptorsAt+descriptorBytes*part:]
	}
	return c.slotAt(member, c.pipeline.first)[threshold.UnevenStep+descriptorBytes*part:]
}

// declaredLength returns where a member that is not inline says how long one of so many parts is.
// The cell is the better place, since its first line has come already.
func (c *Comm) declaredLength(member, part, parts int, chosen protocol) []byte {
	if header := c.header(member); chosen == stagedProtocol && 8*(1+parts) <= len(header) {
		return header[8*(1+part):]
	}
	return c.descriptor(member, part)
}

// myPart returns which part of a peer's src is for this member.
func (c *Comm) myPart(job *call.Job) int {
	if job.Collective.Scatters() {
		return c.me - job.Local.First
	}
	return 0
}

// planProtocol cuts steps that all members agree on. It has yet to learn how many.
func (c *Comm) planProtocol(job *call.Job) {
	c.useSlots(c.slots)
	c.pipeline = pipeline{first: c.steps + 1, parts: partsOf(job, job.Peers.Size), hasProtocols: true}
}

func (c *Comm) setWidth(job *call.Job) {
	bytes, most := threshold.UnevenStep, mostParts(job)
	if !job.Uneven() {
		bytes = stepBytes(job, most, longestBlock(job))
	}
	p := &c.pipeline
	p.width = partWidth(job, bytes, most)
	p.pitch = cmp.Or(p.pitch, p.width)
}

// byProtocol pulls if that is all it takes, and otherwise goes on as stagedBlocks.
func (c *Comm) byProtocol(job *call.Job) error {
	p := &c.pipeline
	if p.steps == 0 {
		if c.phase == posting {
			if err := c.declare(job); err != nil {
				return err
			}
			if c.phase = working; c.effort == progress.Post {
				return progress.Preempted
			}
		}
		if err := c.agreeOnProtocol(job); err != nil {
			return err
		}
		if p.steps == 0 {
			return c.collectInline(job)
		}
	}
	return c.stagedBlocks(job)
}

// declare posts this member's cell.
func (c *Comm) declare(job *call.Job) error {
	p, header, kept := &c.pipeline, c.header(c.me), c.keptPart(job)
	longest, elements := 0, 0
	for part := range p.parts {
		block := job.SrcFor(part)
		if longest = max(longest, block.Len()); part != kept {
			elements += block.Len()
		}
	}
	if bytes := inlineHeaderBytes(p.parts) + elements*job.Element.Size; longest <= cellBytes && bytes <= len(header) {
		c.declareInline(job, kept, bytes, longest)
		return nil
	}
	c.holdRing()
	if err := c.claim(p, 0); err != nil {
		return err
	}
	if c.setWidth(job); job.Uneven() {
		p.pitch = pitchOf(p.width, longest)
	}
	chosen := stagedProtocol
	if err := c.stageBlocks(job, 0); err != nil {
		return err
	}
	for part := 0; part < p.parts && job.Uneven(); part++ {
		order.PutUint64(c.declaredLength(c.me, part, p.parts, chosen), uint64(c.outgoing(job, part).Len()))
	}
	p.declared, p.declaredSteps = chosen, (longest-1)/p.width+1
	header[0] = byte(chosen)
	order.PutUint16(header[2:], uint16(p.pitch-1))
	order.PutUint32(header[4:], uint32(p.declaredSteps))
	c.offer(p, 0)
	return nil
}

// agreeOnProtocol meets all members, and completes the pipeline. That is left without steps if all are inline.
func (c *Comm) agreeOnProtocol(job *call.Job) error {
	p := &c.pipeline
	if err := c.awaitOffers(p, 0, 0, 0); err != nil {
		return err
	}
	first, end := job.Sources(c.me)
	p.steps = p.declaredSteps
	for member := range c.flags {
		if member == c.me {
			continue
		}
		theirs := c.protocolOf(member)
		if theirs != inlineProtocol {
			p.steps = max(p.steps, int(order.Uint32(c.header(member)[4:])))
		}
		if !job.Uneven() || member < first || member >= end { // the hash covers the lengths of an even job
			continue
		}
		if sent, expected := c.sentLength(job, member), job.DstFor(member-first).Len(); sent != expected {
			return &failure.Mismatch{Member: c.memberOf(member), Sent: sent, Expected: expected}
		}
	}
	if p.steps == 0 {
		return nil
	}
	c.holdRing()
	c.setWidth(job)
	for member := range c.flags { // an inline member's parts are collected a step at a time too
		if c.protocolOf(member) == inlineProtocol {
			p.steps = max(p.steps, (inlineLongest(c.header(member))-1)/p.width+1)
		}
	}
	c.steps, c.step, c.phase = c.steps+uint64(p.steps), 1, posting
	return nil
}

// sentLength returns how many elements a member has for this one.
func (c *Comm) sentLength(job *call.Job, member int) int {
	theirs := c.protocolOf(member)
	if theirs == inlineProtocol {
		return inlineLength(c.header(member), c.myPart(job))
	}
	return int(order.Uint64(c.declaredLength(member, c.myPart(job), partsOf(job, job.Local.Size), theirs)))
}
