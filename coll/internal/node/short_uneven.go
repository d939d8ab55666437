package node

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// No member of an uneven job knows whether the others' blocks are short. So each posts its own, each after its length,
// if they fit in its cell, and otherwise says that they do not. Then all move their blocks as if nothing had been posted.

// tooLong stands for the first length in the cell of a member whose blocks do not fit.
const tooLong = -1

func (s *short) planUneven(job *call.Job) (p shortPlan) {
	me := s.sync.Me
	p.first, p.end = job.Sources(me)
	p.stride = threshold.Cell / mostParts(job) &^ (countBytes - 1)
	p.from = partFor(job, me) * p.stride
	for part := range partsOf(job, job.Peers.Size) {
		bytes := countBytes + outgoing(job, me, part).Bytes()
		p.tooLong = p.tooLong || bytes > p.stride
		p.posted = part*p.stride + bytes
	}
	if p.tooLong {
		p.posted = countBytes
	}
	if sender, ok := s.soleSender(job); ok {
		if bytes := countBytes + job.DstFor(sender-p.first).Bytes(); bytes <= p.stride {
			p.sender, p.follows = sender, p.from+bytes
		}
	}
	return p
}

// advanceUneven reports whether all blocks were short. Then the job has ended.
func (s *short) advanceUneven(job *call.Job, p *shortPlan, effort progress.Effort) (moved bool, err error) {
	if !s.running {
		if err := s.postUneven(job, p); err != nil {
			return false, err
		}
		if effort == progress.Post && !s.ahead && !p.tooLong {
			return false, progress.Preempted
		}
	}
	if p.tooLong {
		return false, nil
	}
	if s.ahead {
		return true, buffer.Copy(job.OwnBlock(s.sync.Me))
	}
	if err := s.sync.Await(); err != nil {
		return false, err
	}
	for member := range s.sync.Members {
		if member != s.sync.Me && countIn(s.sync.Posted(member)) == tooLong {
			return false, nil
		}
	}
	for member := p.first; member < p.end; member++ {
		if member == s.sync.Me {
			continue
		}
		part, dst := s.sync.Posted(member)[p.from:], job.DstFor(member-p.first)
		if err := s.checkLength(member, countIn(part), dst); err != nil {
			return false, err
		}
		dst.UnpackFrom(part[countBytes:])
	}
	return true, buffer.Copy(job.OwnBlock(s.sync.Me))
}

func (s *short) postUneven(job *call.Job, p *shortPlan) error {
	s.exposures.checkUnpinned()
	data, err := s.sync.Open()
	if err != nil {
		return err
	}
	putCount(data, tooLong)
	for part := 0; part < partsOf(job, job.Peers.Size) && !p.tooLong; part++ {
		block, into := outgoing(job, s.sync.Me, part), data[part*p.stride:]
		putCount(into, block.Len())
		if block.Len() > 0 {
			block.PackInto(into[countBytes:])
		}
	}
	s.running = true
	return s.arrive(job, p)
}
