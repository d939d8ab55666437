package progress

import (
	"sync"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/fault"
)

var errClosed = fault.BadArgument("the communicator is closed")

// The parts of Context.state.
const (
	running = 1 << iota
	closing
	oneCall // the rest counts the collectives that have ended; 62 bits never wrap
)

// A Context is one rank's end of one communicator. It runs one collective at a time.
type Context struct {
	endpoint *Endpoint
	id       uint64

	state    atomic.Uint64
	broken   atomic.Pointer[fault.Fault]
	queued   atomic.Int64 // collectives that have been started but wait for their turn
	asleep   atomic.Int32 // len(sleepers)
	recorded uint64       // the digest of the newest call in history; only the running call uses it

	mu       sync.Mutex
	members  []Address // set once, before the first call
	closed   bool
	idle     sync.Cond
	held     int // point-to-point calls in progress
	receives []*Transfer
	offers   []Offer
	history  history
	departed map[int]departure // by rank
	passed   map[int]uint64    // by rank: a call that it ended too long ago to have notes of
	arrivals map[int]uint64    // answers to a roll call
	agreeing bool
	views    map[int]*View // by rank
	sleepers []*sleeper
	spare    []*sleeper
}

// Address returns where other ranks reach b.
func (b *Context) Address() Address { return Address{b.endpoint.Rank, b.id} }

// Connect tells b who its members are. It keeps the slice.
func (b *Context) Connect(members []Address) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.members = members
}

// Members returns the slice given to Connect.
func (b *Context) Members() []Address { return b.members }

// Enter claims b for a collective and returns its number. Exit must follow.
// It returns 0 if b is busy or closed.
func (b *Context) Enter() (seq uint64) {
	state := b.state.Load() &^ (running | closing)
	if b.state.CompareAndSwap(state, state|running) {
		return state/oneCall + 1
	}
	return 0
}

// Refusal returns why Enter failed.
func (b *Context) Refusal() error {
	if f := b.Revoked(); f != nil {
		return f
	}
	return fault.BadArgument("another goroutine is in a collective on this communicator; give each its own Dup")
}

// Exit ends the collective that Enter began.
func (b *Context) Exit() {
	if b.state.Add(oneCall-running)&closing != 0 {
		b.signalIdle()
	}
}

func (b *Context) signalIdle() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.idle.Broadcast()
}

// Queue counts a collective as started, or no longer, while it waits to Enter.
func (b *Context) Queue(change int64) { b.queued.Add(change) }

// Hold begins a point-to-point call. Unless it fails, Release must follow.
func (b *Context) Hold() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if f := b.Revoked(); f != nil {
		return f
	}
	b.held++
	return nil
}

// Release ends the call that Hold began.
func (b *Context) Release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.held--
	b.idle.Broadcast()
}

// Started returns how many collectives have been started.
func (b *Context) Started() uint64 {
	queued, state := b.queued.Load(), b.state.Load()
	return state/oneCall + state&running + uint64(queued)
}

// Ended returns how many collectives have ended.
func (b *Context) Ended() uint64 { return b.state.Load() / oneCall }

// Revoked returns the first cause of failure that b has learnt, or nil.
func (b *Context) Revoked() *fault.Fault { return b.broken.Load() }

// Revoke makes every member's calls fail. It returns the first cause, which need not be f.
func (b *Context) Revoke(f *fault.Fault) *fault.Fault {
	if b.breakHere(f) {
		b.tellAll(Notice{Revoke: f})
	}
	return b.Revoked()
}

func (b *Context) breakHere(f *fault.Fault) (first bool) {
	first = b.broken.CompareAndSwap(nil, f)
	b.wake()
	return first
}

// Close fails b's calls and waits until they have ended. Members that wait for b find it gone.
func (b *Context) Close() (first bool) {
	b.breakHere(fault.At(b.endpoint.Rank, "a call", errClosed))
	b.mu.Lock()
	first, b.closed = !b.closed, true
	b.ringBells()
	for b.state.Or(closing)&running != 0 || b.held > 0 {
		b.idle.Wait()
	}
	offers := b.offers
	b.offers = nil
	b.mu.Unlock()
	for _, o := range offers {
		o.Discard()
	}
	if first {
		b.endpoint.retire(b)
	}
	return first
}
