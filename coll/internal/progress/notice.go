package progress

import (
	"errors"

	"github.com/allfold/allfold/coll/internal/fault"
)

// A Notice is a message between boxes that carries no user data.
type Notice struct {
	From Address
	To   uint64

	Ask    bool         // please send your Notes
	Notes  *Notes       // the answer
	Revoke *fault.Fault // the communicator has failed
	View   *View        // in an agreement on who has survived
}

// Notes say where a box stands.
type Notes struct {
	Started uint64
	Calls   []Streak
	Revoked *fault.Fault // in case the news of it did not get through
	Closed  bool
	Died    bool // the rank did not end in good order
}

// A departure is why a rank will never answer.
type departure struct {
	reason string
	died   bool
}

func (b *Context) tell(to Address, n Notice) {
	n.From, n.To = b.Address(), to.Context
	b.endpoint.Network.Tell(to.Rank, &n)
}

func (b *Context) tellAll(n Notice) {
	b.mu.Lock()
	members := b.members
	b.mu.Unlock()
	for _, m := range members {
		if m != b.Address() {
			b.tell(m, n)
		}
	}
}

// Hear handles a notice from another rank.
func (e *Endpoint) Hear(n *Notice) {
	b := e.find(n.To)
	switch {
	case n.Ask:
		e.Network.Tell(n.From.Rank, &Notice{From: Address{e.Rank, n.To}, To: n.From.Context, Notes: e.notesOf(b)})
	case b == nil:
	case n.Notes != nil:
		b.compare(n.From.Rank, n.Notes)
	case n.Revoke != nil:
		b.breakHere(n.Revoke)
	case n.View != nil:
		b.hearView(n.From.Rank, n.View)
	}
}

func (e *Endpoint) notesOf(b *Context) *Notes {
	e.mu.Lock()
	notes := &Notes{Closed: true, Died: e.died}
	e.mu.Unlock()
	if b == nil {
		return notes
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	notes.Started, notes.Calls, notes.Closed = b.Started(), b.streaks(), b.closed
	if f := b.Revoked(); f != nil && !errors.Is(f, errClosed) {
		notes.Revoked = f
	}
	return notes
}

// compare breaks b if a rank's notes show that the two have made different calls.
func (b *Context) compare(rank int, theirs *Notes) {
	if f := b.firstDifference(rank, theirs.Calls); f != nil {
		b.Revoke(f)
	}
	if theirs.Revoked != nil {
		b.breakHere(theirs.Revoked)
	}
	b.mu.Lock()
	if len(theirs.Calls) > 0 && theirs.Calls[0].First > b.Ended()+1 {
		if b.passed == nil {
			b.passed = map[int]uint64{}
		}
		b.passed[rank] = theirs.Calls[0].First - 1
	}
	if b.arrivals != nil {
		b.arrivals[rank] = theirs.Started
	}
	b.mu.Unlock()
	switch {
	case theirs.Closed && theirs.Died:
		b.depart(rank, departure{"failed", true})
	case theirs.Closed:
		b.depart(rank, departure{"has returned or closed the communicator", false})
	}
}

func (b *Context) depart(rank int, d departure) {
	b.mu.Lock()
	if b.departed == nil {
		b.departed = map[int]departure{}
	}
	_, known := b.departed[rank]
	if !known {
		b.departed[rank] = d
	}
	b.mu.Unlock()
	if !known {
		b.wake()
	}
}
