// Package progress is a rank's contact with the others: it matches their messages, waits
// for them, compares notes with them, and tells them when a call has failed.
//
// A rank has one Endpoint, and in it one Context for each of its communicators.
// A "rank" here is a world rank; a "member" is a position in a communicator.
package progress

import (
	"maps"
	"slices"
	"sync"
)

// An Address names one rank's Context.
type Address struct {
	Rank    int
	Context uint64
}

// A Network carries an Endpoint's traffic. None of its methods waits for another rank.
type Network interface {
	// Tell delivers n to the rank's Endpoint.Hear, in order with all else sent there.
	Tell(rank int, n *Notice)
	// Send begins a send, and calls its Complete once the buffer is free.
	Send(*Transfer)
	// Withdraw returns once a send and its buffer are left alone.
	Withdraw(*Transfer)
	// Poll takes in what has arrived. Waiters call it while they spin.
	Poll() (moved bool)
	// Yield offers the CPU to other ranks.
	Yield()
	// Asleep reports that a waiter stops polling, or starts again.
	Asleep(bool)
}

// remembered is how many closed boxes can still say what their last calls were.
const remembered = 8

// An Endpoint is one rank.
type Endpoint struct {
	Rank           int
	Network        Network
	Patient        bool // parking costs two wake-ups through the kernel, so spin for longer
	Oversubscribed bool // ranks outnumber CPUs, so spinning would only delay them
	rivals         rivals

	mu      sync.Mutex
	boxes   map[uint64]*Context
	closed  []*Context
	nextBox uint64
	died    bool
	lost    map[int]departure // by rank
}

// NewContext opens a box. The first one of every rank has the same number.
func (e *Endpoint) NewContext() *Context {
	e.mu.Lock()
	defer e.mu.Unlock()
	b := &Context{endpoint: e, id: e.nextBox, departed: maps.Clone(e.lost)}
	b.idle.L = &b.mu
	if e.boxes == nil {
		e.boxes = map[uint64]*Context{}
	}
	e.boxes[b.id] = b
	e.nextBox++
	return b
}

// find returns an open or a lately closed box, or nil.
func (e *Endpoint) find(id uint64) *Context {
	e.mu.Lock()
	defer e.mu.Unlock()
	if b := e.boxes[id]; b != nil {
		return b
	}
	if i := slices.IndexFunc(e.closed, func(b *Context) bool { return b.id == id }); i >= 0 {
		return e.closed[i]
	}
	return nil
}

func (e *Endpoint) retire(b *Context) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.boxes, b.id)
	if e.closed = append(e.closed, b); len(e.closed) > remembered {
		e.closed = slices.Delete(e.closed, 0, 1)
	}
}

func (e *Endpoint) openBoxes() []*Context {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Collect(maps.Values(e.boxes))
}

// Leave closes every box, because the rank's function has ended.
func (e *Endpoint) Leave(died bool) {
	e.mu.Lock()
	e.died = died
	e.mu.Unlock()
	for _, b := range e.openBoxes() {
		b.Close()
	}
}

// Wake makes the waiters of a box look again.
func (e *Endpoint) Wake(box uint64) {
	if b := e.find(box); b != nil {
		b.wake()
	}
}

// WakeAll makes every waiter look again.
func (e *Endpoint) WakeAll() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, b := range e.boxes {
		if b.asleep.Load() > 0 {
			b.wake()
		}
	}
}

// Lose records that nothing more will come from a rank.
func (e *Endpoint) Lose(rank int, reason string, died bool) {
	e.mu.Lock()
	if e.lost == nil {
		e.lost = map[int]departure{}
	}
	e.lost[rank] = departure{reason, died}
	e.mu.Unlock()
	for _, b := range e.openBoxes() {
		b.depart(rank, departure{reason, died})
	}
}

// Farewell sends a rank the notes of the boxes that were closed last, since it can no longer ask for them.
func (e *Endpoint) Farewell(rank int) {
	e.mu.Lock()
	closed := slices.Clone(e.closed)
	e.mu.Unlock()
	for _, b := range closed {
		if i := slices.IndexFunc(b.members, func(m Address) bool { return m.Rank == rank }); i >= 0 {
			b.tell(b.members[i], Notice{Notes: e.notesOf(b)})
		}
	}
}
