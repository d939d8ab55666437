package coll

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/progress"
)

// Subset returns a communicator of some ranks of c, in the order of the list. Only those
// call it, all with the same list, while the others go on with their work. Ranks that are
// in several subsets make them one at a time, in the same order. A failure breaks c.
func (c *Comm) Subset(ctx context.Context, ranks []int) (*Comm, error) {
	return c.reported("Subset", func() (*Comm, error) { return c.subset(ctx, ranks) })
}

func (c *Comm) subset(ctx context.Context, ranks []int) (*Comm, error) {
	if err := c.admit(ctx, "Subset"); err != nil {
		return nil, err
	}
	if err := c.checkSubset(ranks); err != nil {
		return nil, c.refuseAs("Subset", err)
	}
	s := subset{c: c, ranks: ranks, leader: slices.Min(ranks), mine: candidate{Key: int64(slices.Index(ranks, c.rank))}}
	for _, rank := range ranks {
		s.mine.Color = int64(call.Mix(uint64(s.mine.Color), uint64(rank)) >> 1)
	}
	contexts := c.openContexts(&s.mine, false)
	defer contexts.closeUnused()
	form := s.follow
	if c.rank == s.leader {
		form = s.lead
	}
	f, err := form(ctx)
	if err != nil {
		if known, ok := errors.AsType[*fault.Fault](err); ok {
			err = known
		}
		return nil, c.refuseAs("Subset", err)
	}
	return c.world.admit(ctx, contexts, f), nil
}

func (c *Comm) checkSubset(ranks []int) error {
	if c.remoteSize > 0 {
		return errInter
	}
	places := make(map[int]int, len(ranks))
	for i, rank := range ranks {
		if rank < 0 || rank >= c.size {
			return fault.BadArgument("ranks[%d] is %d; want 0 to %d", i, rank, c.size-1)
		}
		if first, twice := places[rank]; twice {
			return fault.BadArgument("ranks[%d] and ranks[%d] are both %d", first, i, rank)
		}
		places[rank] = i
	}
	if _, named := places[c.rank]; !named {
		return fault.BadArgument("ranks is %v, which lacks the caller, %d; only the ranks of a subset call it", ranks[:min(16, len(ranks))], c.rank)
	}
	return nil
}

// A subset is one rank's Subset call. Every rank sends its candidate, whose Color is a checksum of
// the list, to the lowest rank. They send directly and not up a tree, so that this leader knows who is missing.
type subset struct {
	c      *Comm
	ranks  []int
	leader int
	mine   candidate
}

func (s *subset) exchange(ctx context.Context, dst []candidate, from int, src []candidate, to int) error {
	e := buffer.ElementOf[candidate]()
	_, err := s.c.context.Exchange(ctx, &progress.Arguments{
		Name: "Subset", Element: e, Dst: buffer.OfSlice(e, dst), Src: buffer.OfSlice(e, src), From: from, To: to, Tag: match.SubsetTag,
	})
	return err
}

func (s *subset) lead(ctx context.Context) (*formation, error) {
	c := s.c
	all := make([]candidate, len(s.ranks))
	for i, rank := range s.ranks {
		all[i] = s.mine
		if rank == s.leader {
			continue
		}
		switch err := s.exchange(ctx, all[i:i+1], rank, nil, ProcNull); {
		case errors.Is(err, context.DeadlineExceeded) && c.context.Revoked() == nil:
			return nil, c.context.BlameRanks("Subset", fault.Ended(ctx), s.missing(s.ranks[i:]), "never arrived")
		case err != nil:
			return nil, err
		case all[i].Color != s.mine.Color:
			return nil, failure.Disagreement(c.WorldRank(), fmt.Sprint("Subset of ", fault.List(s.ranks)), c.members[rank].Rank, "Subset of other ranks, or in another order")
		}
	}
	f := c.form(slices.Clone(all), false)
	answer := all
	if c.world.fabric.sharesAddressSpace() { // the others need only the key to the leader's formation
		answer = []candidate{s.mine}
		c.successors.share(s.mine, len(all), func() *formation { return f })
	}
	for _, rank := range s.ranks {
		if rank != s.leader {
			if err := s.exchange(ctx, nil, ProcNull, answer, rank); err != nil {
				return nil, err
			}
		}
	}
	return f, nil
}

// missing returns the world ranks of those whose candidates have not come.
func (s *subset) missing(ranks []int) (missing []int) {
	for i, rank := range ranks {
		_, found, _ := s.c.context.TryProbe(rank, match.SubsetTag)
		timedOut := i == 0
		if timedOut || !found && rank != s.leader {
			missing = append(missing, s.c.members[rank].Rank)
		}
	}
	slices.Sort(missing)
	return missing
}

func (s *subset) follow(ctx context.Context) (*formation, error) {
	c := s.c
	sharesFormation := c.world.fabric.sharesAddressSpace()
	answer := make([]candidate, 1)
	if !sharesFormation {
		answer = make([]candidate, len(s.ranks))
	}
	if err := s.exchange(ctx, nil, ProcNull, []candidate{s.mine}, s.leader); err != nil {
		return nil, err
	}
	err := s.exchange(ctx, answer, s.leader, nil, ProcNull)
	if errors.Is(err, context.DeadlineExceeded) {
		late, cancel := context.WithTimeout(context.WithoutCancel(ctx), failure.AnswerTime) // for the leader to say who is missing
		defer cancel()
		err = s.exchange(late, answer, s.leader, nil, ProcNull)
	}
	switch {
	case err != nil:
		return nil, err
	case sharesFormation:
		return c.successors.share(answer[0], 0, nil), nil
	}
	return c.form(answer, false), nil
}
