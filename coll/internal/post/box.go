package post

import (
	"sync"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
)

// historyLen is how many calls a box remembers, to show where ranks diverged.
const historyLen = 8

// A Box is one rank's end of one communicator. It runs one collective at a time.
type Box struct {
	endpoint *Endpoint
	id       uint64

	started atomic.Uint64 // the Seq of the last collective that was started
	broken  atomic.Pointer[fault.Fault]

	mu       sync.Mutex
	members  []Address // set once, before the first call
	running  bool
	closed   bool
	idle     sync.Cond
	history  [historyLen]call.Signature // by Seq
	latest   uint64                     // the Seq of the last collective that began to run
	departed map[int]departure          // by rank
	arrivals map[int]uint64             // answers to a roll call
	sleepers []*sleeper
	spare    []*sleeper
}

// Address returns where other ranks reach b.
func (b *Box) Address() Address { return Address{b.endpoint.Rank, b.id} }

// Connect tells b who its members are. It keeps the slice.
func (b *Box) Connect(members []Address) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.members = members
}

// Members returns the slice given to Connect.
func (b *Box) Members() []Address { return b.members }

// NextSeq numbers a collective that is being started.
func (b *Box) NextSeq() uint64 { return b.started.Add(1) }

// Enter begins a collective. Unless it fails, Exit must follow.
func (b *Box) Enter(s *call.Signature) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if f := b.broken.Load(); f != nil {
		return f
	}
	if b.running {
		return fault.BadArgument("another goroutine is in a collective on this communicator; give each its own Dup")
	}
	b.running, b.latest, b.history[s.Seq%historyLen] = true, s.Seq, *s
	return nil
}

// Exit ends the collective that Enter began.
func (b *Box) Exit() {
	b.mu.Lock()
	if b.running = false; b.closed {
		b.idle.Broadcast()
	}
	b.mu.Unlock()
}

// Broken returns the first cause of failure that b has learnt, or nil.
func (b *Box) Broken() *fault.Fault { return b.broken.Load() }

// Break makes every member's calls fail. It returns the first cause, which need not be f.
func (b *Box) Break(f *fault.Fault) *fault.Fault {
	if b.breakHere(f) {
		b.tellAll(Notice{Break: f})
	}
	return b.Broken()
}

func (b *Box) breakHere(f *fault.Fault) (first bool) {
	first = b.broken.CompareAndSwap(nil, f)
	b.wake()
	return first
}

// Close fails b's calls and waits until they have ended. Members that wait for b find it gone.
func (b *Box) Close() (first bool) {
	b.breakHere(fault.At(b.endpoint.Rank, "a call", fault.BadArgument("the communicator is closed")))
	b.mu.Lock()
	first, b.closed = !b.closed, true
	for b.running {
		b.idle.Wait()
	}
	b.mu.Unlock()
	if first {
		b.endpoint.retire(b)
	}
	return first
}
