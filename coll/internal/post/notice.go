package post

import (
	"fmt"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
)

// A Notice is a message between boxes that carries no user data.
type Notice struct {
	From Address
	To   uint64

	Ask   bool         // please send your Notes
	Notes *Notes       // the answer
	Break *fault.Fault // the communicator has failed
}

// Notes say where a box stands.
type Notes struct {
	Started uint64
	Calls   []call.Signature // the latest, oldest first
	Closed  bool
	Died    bool // the rank did not end in good order
}

// A departure is why a rank will never answer.
type departure struct {
	reason string
	died   bool
}

func (b *Box) tell(to Address, n Notice) {
	n.From, n.To = b.Address(), to.Box
	b.endpoint.Network.Tell(to.Rank, &n)
}

func (b *Box) tellAll(n Notice) {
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
		e.Network.Tell(n.From.Rank, &Notice{From: Address{e.Rank, n.To}, To: n.From.Box, Notes: e.notesOf(b)})
	case b == nil:
	case n.Notes != nil:
		b.compare(n.From.Rank, n.Notes)
	case n.Break != nil:
		b.breakHere(n.Break)
	}
}

func (e *Endpoint) notesOf(b *Box) *Notes {
	e.mu.Lock()
	notes := &Notes{Closed: true, Died: e.died}
	e.mu.Unlock()
	if b == nil {
		return notes
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	notes.Started, notes.Closed = b.started.Load(), b.closed
	for i := range uint64(historyLen) {
		if s := b.recall(b.latest - historyLen + 1 + i); s != nil {
			notes.Calls = append(notes.Calls, *s)
		}
	}
	return notes
}

// recall returns the call with a given Seq, if b still has it. b.mu is held.
func (b *Box) recall(seq uint64) *call.Signature {
	if s := &b.history[seq%historyLen]; s.Seq == seq && *s != (call.Signature{}) {
		return s
	}
	return nil
}

// compare breaks b if a rank's notes show that the two have made different calls.
func (b *Box) compare(rank int, theirs *Notes) {
	if f := b.firstDifference(rank, theirs.Calls); f != nil {
		b.Break(f)
	}
	b.mu.Lock()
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

func (b *Box) firstDifference(rank int, theirs []call.Signature) *fault.Fault {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := range theirs {
		if mine := b.recall(theirs[i].Seq); mine != nil && !mine.Agrees(&theirs[i]) {
			return Disagreement(b.endpoint.Rank, mine, rank, &theirs[i])
		}
	}
	return nil
}

// Disagreement shows two ranks' calls, the higher rank's first, so that both report the same.
func Disagreement(a int, callA fmt.Stringer, b int, callB fmt.Stringer) *fault.Fault {
	if a < b {
		a, callA, b, callB = b, callB, a, callA
	}
	return fault.New(fault.Mismatch, []int{b, a}, "rank %d: %v; rank %d: %v", a, callA, b, callB)
}

func (b *Box) depart(rank int, d departure) {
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
