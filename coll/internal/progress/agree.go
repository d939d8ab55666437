package progress

import (
	"context"
	"maps"
	"slices"

	"github.com/allfold/allfold/coll/internal/fault"
)

// A ContextIDs is the boxes that a rank has opened for the communicator to come.
type ContextIDs [2]uint64

// A View is a rank's opinion on who has survived.
type View struct {
	Dead       []int // ranks, ascending
	ContextIDs ContextIDs
	// Survivors, by rank, is set once the sender has decided.
	Survivors map[int]ContextIDs
}

// Agree returns the surviving members of b, the same on all of them.
//
// Each rank tells the others whom it holds dead, and again whenever that set
// grows, by its own findings or by theirs. It decides when every rank outside
// the set has told it the same set, or has told it a decision; and it passes the
// decision on before it returns. Nothing from a rank in the set is heeded. So
// there is no leader to lose, and two ranks can decide differently only if one
// holds the other dead.
func (b *Context) Agree(ctx context.Context, mine ContextIDs) (map[int]ContextIDs, error) {
	if err := b.beginAgreement(); err != nil {
		return nil, err
	}
	defer b.Release()
	s := b.fallAsleep()
	defer b.wakeUp(s)
	dead, told, interval := map[int]bool{}, -1, firstAsk
	for s.timer.Reset(interval); ; {
		survivors, silent, err := b.tally(dead, mine)
		if len(dead) != told || survivors != nil {
			told = len(dead)
			b.tellAll(Notice{View: &View{slices.Sorted(maps.Keys(dead)), mine, survivors}})
		}
		if survivors != nil || err != nil {
			return survivors, err
		}
		select {
		case <-s.bell:
		case <-ctx.Done():
			return nil, b.gaveUp(ctx, &Awaited{Members: silent})
		case <-s.timer.C:
			interval = b.ask(s, &Awaited{Members: silent}, interval)
		}
	}
}

// beginAgreement breaks b, if nothing has, so that no member stays in a call.
func (b *Context) beginAgreement() error {
	b.mu.Lock()
	if b.closed || b.agreeing {
		b.mu.Unlock()
		return fault.BadArgument("the communicator is closed, or has been shrunk before")
	}
	b.agreeing = true
	b.held++
	cause := fault.New(fault.Other, []int{b.endpoint.Rank}, "rank %d has called Shrink", b.endpoint.Rank)
	for _, m := range b.members {
		if d, gone := b.departed[m.Rank]; gone {
			cause = d.fault(m.Rank)
		}
	}
	b.mu.Unlock()
	b.Revoke(cause)
	return nil
}

// tally adds to the dead, and returns either the decision or the members that it still waits for.
func (b *Context) tally(dead map[int]bool, mine ContextIDs) (survivors map[int]ContextIDs, silent []int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	me := b.endpoint.Rank
	if b.closed {
		return nil, nil, errClosed
	}
	for _, m := range b.members {
		view, heard := b.views[m.Rank]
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
	for _, m := range b.members {
		if _, gone := b.departed[m.Rank]; gone {
			dead[m.Rank] = true
		}
	}
	survivors = map[int]ContextIDs{me: mine}
	for member, m := range b.members {
		switch view := b.views[m.Rank]; {
		case m.Rank == me || dead[m.Rank]:
		case view == nil || len(view.Dead) != len(dead):
			silent = append(silent, member)
		default:
			survivors[m.Rank] = view.ContextIDs
		}
	}
	if silent != nil {
		survivors = nil
	}
	return survivors, silent, nil
}

func (b *Context) hearView(rank int, view *View) {
	b.mu.Lock()
	if b.views == nil {
		b.views = map[int]*View{}
	}
	b.views[rank] = view
	b.mu.Unlock()
	b.wake()
}
