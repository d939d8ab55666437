package node

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// exposedShares is a long reduction on goroutines, which fold straight from every src.
//
// Under sched.Shares a result goes to its owner's dst, where the others collect it a step later.
// Otherwise the owner pushes it to every dst, which saves a meeting and moves its lines once more.
type exposedShares struct {
	*vector
	tiles     tiles
	claims    claims
	collected int // steps
}

func (s *exposedShares) begin(p *pipeline) int {
	job := p.job
	s.tiles, s.claims, s.collected = tiles{}, claims{}, 0
	s.vector = newVector(p)
	p.exposures.expose(job, s.dst, s.inPlace)
	if p.plan.algorithm == sched.Shares {
		s.cut(max(threshold.Slice, p.sync.Members*threshold.Tile))
		return s.steps + 2
	}
	if p.plan.algorithm == sched.ClaimedShares {
		return 1
	}
	return 2
}

func (s *exposedShares) offer(int) error { return nil }

func (s *exposedShares) take(step int) error {
	if s.plan.algorithm == sched.ClaimedShares {
		return s.claims.foldAll(s)
	}
	if s.plan.algorithm == sched.Shares && s.collected < step {
		if err := s.collect(step - 1); err != nil {
			return err
		}
		s.collected = step
	}
	return s.fold(s.ownShare(step))
}

func (s *exposedShares) collect(step int) error {
	if s.whole(step).n == 0 {
		return nil
	}
	if err := s.exposures.pin(); err != nil {
		return err
	}
	err := s.eachOtherShare(step, func(owner int, share span) error {
		return s.store(share.of(s.dst), share.of(s.exposures.dst(owner)))
	})
	s.exposures.unpin(s.plan.streams)
	return err
}

func (s *exposedShares) fold(share span) error {
	return s.tiles.each(s.pipeline, share.n, threshold.Tile, func(tile span) error {
		tile.at += share.at
		return s.foldTile(tile)
	})
}

const nobody = -1

func (s *exposedShares) foldTile(tile span) error {
	job, e := s.job, &s.exposures
	operand := func(member int) buffer.Buffer { return tile.of(e.src(member)) }
	if job.Collective.Prefix() {
		return s.folder.Scan(job, tile.n, operand, func(member int) buffer.Buffer { return tile.of(e.dst(member)) })
	}
	receivers, home := job.Local, s.sync.Me // the result is made in the dst of home
	switch {
	case job.Collective == call.Reduce:
		receivers, home = call.Range{First: job.Root, Size: 1}, job.Root
	case s.plan.algorithm == sched.Shares:
		receivers = call.Range{First: home, Size: 1}
	}
	result := tile.of(e.dst(home))
	overwritesOperand := home > 1 && e.inPlace(home)
	slowToRevisit := s.sync.Members > 2 && !result.Packed()
	if overwritesOperand || slowToRevisit || s.plan.streams && result.Packed() {
		result, home = s.folder.Temporary(0, job, tile.n), nobody
	}
	err := s.folder.Fold(job, result, job.Peers.First, job.Peers.End(), operand)
	for member := receivers.First; member < receivers.End() && err == nil; member++ {
		if member != home {
			err = buffer.CopyWith(s.move, tile.of(e.dst(member)), result)
		}
	}
	return err
}
