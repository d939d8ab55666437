package failure

import (
	"maps"
	"slices"

	"github.com/allfold/allfold/coll/internal/fault"
)

// ContextIDs are those that a rank has opened for a communicator to come, and for its local group.
type ContextIDs [2]uint64

// A View is a rank's opinion on who has survived.
type View struct {
	Dead []int // ranks, ascending
	IDs  ContextIDs
	// Survivors, by rank, is set once the sender has decided.
	Survivors map[int]ContextIDs
}

// An Agreement finds the surviving members of a communicator, the same on all of them.
//
// Each rank tells the others whom it holds dead, and again whenever that set
// grows, by its own findings or by theirs. It decides when every rank outside
// the set has told it the same set, or has told it a decision; and it passes the
// decision on before it returns. Nothing from a rank in the set is heeded. So
// there is no leader to lose, and two ranks can decide differently only if one
// holds the other dead.
type Agreement struct {
	state *State
	mine  ContextIDs
	dead  map[int]bool
	told  int // how many were dead in the last view sent
}

// Agree begins an agreement. It revokes s, if nothing has, so that no member stays in a call.
func (s *State) Agree(mine ContextIDs) (*Agreement, error) {
	if s.isClosing() || s.agreeing {
		return nil, fault.BadArgument("the communicator is closed, or has been shrunk before")
	}
	s.agreeing = true
	cause := fault.New(fault.Other, []int{s.detector.Rank}, "rank %d has called Shrink", s.detector.Rank)
	for _, m := range s.members {
		if f := s.Gone(m.Rank); f != nil {
			cause = f
		}
	}
	s.Revoke(cause)
	return &Agreement{state: s, mine: mine, dead: map[int]bool{}, told: -1}, nil
}

func (s *State) isClosing() bool { return s.calls.Load()&closing != 0 }

// Advance returns the decision, or else the members that it still waits for.
func (a *Agreement) Advance() (survivors map[int]ContextIDs, silent []Address, err error) {
	survivors, silent, err = a.tally()
	if len(a.dead) != a.told || survivors != nil {
		a.told = len(a.dead)
		a.state.tellAll(Notice{View: &View{slices.Sorted(maps.Keys(a.dead)), a.mine, survivors}})
	}
	if survivors != nil {
		for rank := range a.dead {
			set(&a.state.detector.reported, rank, true)
		}
	}
	return survivors, silent, err
}

func (a *Agreement) tally() (survivors map[int]ContextIDs, silent []Address, err error) {
	s, dead, me := a.state, a.dead, a.state.detector.Rank
	if s.isClosing() {
		return nil, nil, errClosed
	}
	for _, m := range s.members {
		view, heard := s.views[m.Rank]
		if !heard || dead[m.Rank] {
			continue
		}
		if slices.Contains(view.Dead, me) {
			dead[me] = true // so that the others stop waiting
			return nil, nil, fault.New(fault.PeerLost, []int{me}, "rank %d has lost contact with rank %d, and goes on without it", m.Rank, me)
		}
		if view.Survivors != nil {
			clear(dead)
		}
		for _, rank := range view.Dead {
			dead[rank] = true
		}
		if view.Survivors != nil {
			return view.Survivors, nil, nil
		}
	}
	for _, m := range s.members {
		if _, gone := s.departure(m.Rank); gone {
			dead[m.Rank] = true
		}
	}
	for _, m := range s.members {
		if view := s.views[m.Rank]; m.Rank != me && !dead[m.Rank] && (view == nil || len(view.Dead) != len(dead)) {
			silent = append(silent, m)
		}
	}
	if silent != nil {
		return nil, silent, nil
	}
	survivors = map[int]ContextIDs{me: a.mine}
	for rank, view := range s.views {
		if !dead[rank] {
			survivors[rank] = view.IDs
		}
	}
	return survivors, nil, nil
}
