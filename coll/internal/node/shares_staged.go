package node

import (
	"cmp"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
)

// stagedShares is a long reduction on processes. Staging, folding and collecting are a step apart.
type stagedShares struct{ *vector }

func (s *stagedShares) begin(p *pipeline) int {
	s.vector = newVector(p)
	s.cut(p.ring.stepBytes(p.job.Len * p.job.Element.Size))
	return s.steps + 1
}

// inSlot returns where some of a step lies in a member's slot.
func (s *stagedShares) inSlot(member, step int, part span) buffer.Buffer {
	offset := (part.at - step*s.stepLen) * s.job.Element.Size
	return s.job.Element.Over(s.ring.slot(member, s.meeting(step))[offset:], part.n)
}

// holder returns the member in whose slot the owner of a share puts the result.
func (s *stagedShares) holder(owner int) int {
	job := s.job
	switch {
	case job.Collective.Prefix(): // each member has a result of its own
		return s.sync.Me
	case !s.sync.Flat() && job.Local == job.Peers: // no one member's memory serves all the others
		return owner
	case owner == job.Peers.First:
		return owner + 1
	}
	// The result overwrites one of the first two operands, whose lines the fold has just fetched.
	return job.Peers.First
}

// offer stages a step, and stores this member's own share of the last result.
func (s *stagedShares) offer(step int) error {
	if err := s.ring.claim(s.meeting(step)); err != nil {
		return err
	}
	if whole := s.whole(step); whole.n > 0 {
		kept := span{at: whole.at}
		if s.job.Local == s.job.Peers {
			kept = s.ownShare(step)
		}
		before, after := span{whole.at, kept.at - whole.at}, span{kept.end(), whole.end() - kept.end()}
		if err := cmp.Or(s.stage(step, before), s.stage(step, after)); err != nil {
			return err
		}
	}
	return s.collect(step-2, s.sync.Me, s.ownShare(step-2))
}

func (s *stagedShares) stage(step int, part span) error {
	if part.n == 0 {
		return nil
	}
	return s.copyWith(cache.Fetch, s.inSlot(s.sync.Me, step, part), part.of(s.job.Src))
}

func (s *stagedShares) collect(step, owner int, share span) error {
	if share.n == 0 || s.dst.Len() == 0 {
		return nil
	}
	return s.store(share.of(s.dst), s.inSlot(s.holder(owner), step, share))
}

// take folds this member's share of a step, and collects the others' shares of the step before.
func (s *stagedShares) take(step int) error {
	if err := s.fold(step); err != nil {
		return err
	}
	return s.eachOtherShare(step-1, func(owner int, share span) error { return s.collect(step-1, owner, share) })
}

func (s *stagedShares) fold(step int) error {
	job, me, share := s.job, s.sync.Me, s.ownShare(step)
	if share.n == 0 {
		return nil
	}
	staged := func(member int) buffer.Buffer { return s.inSlot(member, step, share) }
	operand := func(member int) buffer.Buffer {
		if member == me {
			return share.of(job.Src)
		}
		return staged(member)
	}
	if job.Collective.Prefix() {
		return s.folder.Scan(job, share.n, operand, staged)
	}
	return s.folder.Fold(job, staged(s.holder(me)), job.Peers.First, job.Peers.End(), operand)
}
