// Package failure is what a rank knows about the health of its communicators. It
// revokes them, finds the rank at fault, and agrees on who has survived.
//
// A "rank" here is a world rank, and a "member" a position in a communicator.
// Nothing here waits. Unless a method says otherwise, its caller holds the lock
// of the rank's progress engine.
package failure

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/fault"
)

// An Address names one rank's end of a communicator.
type Address struct {
	Rank    int
	Context uint64
}

var errClosed = fault.BadArgument("the communicator is closed")

// The parts of State.calls.
const (
	running = 1 << iota
	closing
	oneCall // the rest counts the collectives that have ended; 62 bits never wrap
)

// A State is one rank's knowledge of one communicator.
type State struct {
	detector *Detector
	id       uint64
	changed  func()

	// See Group.
	members []Address
	member  int
	index   func(rank int) int
	shared  *Shared

	calls   atomic.Uint64
	revoked atomic.Pointer[fault.Fault]
	// Queued counts the collective requests that have not ended. It may be read without the lock.
	Queued  atomic.Int64
	history history

	closed     bool
	departed   map[int]departure // by rank
	watched    map[int]bool      // ranks that will report when they close or are revoked
	watchers   map[int]uint64    // the reverse, with their context IDs
	asked      map[int]bool      // ranks that Inquire has asked, and whether their report is on its way
	passed     map[int]uint64    // by rank: a call that it ended too long ago to remember
	endedBy    map[int]uint64    // by rank: the calls that it had ended, when that was more than this rank
	evicted    map[int]bool      // by rank; this one too may be
	died       []int             // those of departed that did
	listening  bool              // to shared
	lossBefore *fault.Fault      // the detector's lastLoss when s got its group

	flood     flood
	survey    survey
	agreement *Agreement
}

// Open prepares s. changed is called after s has learnt something that may end a wait.
func (s *State) Open(d *Detector, id uint64, changed func()) {
	s.detector, s.id, s.changed = d, id, changed
}

// Address returns where other ranks reach s. It needs no lock.
func (s *State) Address() Address { return Address{s.detector.Rank, s.id} }

// Enter claims s for a collective and returns its number, or 0 if s is busy or
// closed. Exit must follow. Neither needs the lock.
func (s *State) Enter() (seq uint64) {
	calls := s.calls.Load() &^ (running | closing)
	if s.calls.CompareAndSwap(calls, calls|running) {
		return calls/oneCall + 1
	}
	return 0
}

// Exit ends the collective that Enter began.
func (s *State) Exit() { s.calls.Add(oneCall - running) }

// Back undoes Enter, for a caller that has made no collective.
func (s *State) Back() { s.calls.And(^uint64(running)) }

// Running reports whether a collective has entered.
func (s *State) Running() bool { return s.calls.Load()&running != 0 }

// Refusal returns why Enter failed. It needs no lock.
func (s *State) Refusal() error {
	if f := s.Revoked(); f != nil {
		return f
	}
	return fault.BadArgument("another goroutine is in a collective on this communicator; give each its own Dup")
}

// Started returns how many collectives have been started.
func (s *State) Started() uint64 {
	calls := s.calls.Load()
	return calls/oneCall + max(calls&running, uint64(s.Queued.Load()))
}

func (s *State) ended() uint64 { return s.calls.Load() / oneCall }

// Revoked returns the first cause of failure that s has learnt, or nil. It needs no lock.
func (s *State) Revoked() *fault.Fault { return s.revoked.Load() }

// Failure is Revoked, except that closing is no failure.
func (s *State) Failure() *fault.Fault {
	if f := s.Revoked(); f != nil && !errors.Is(f, errClosed) {
		return f
	}
	return nil
}

func (s *State) isClosing() bool { return s.calls.Load()&closing != 0 }

// Close fails this rank's calls. Retire follows, once they have ended.
func (s *State) Close() (first bool) {
	first = s.calls.Or(closing)&closing == 0
	d := s.detector
	if d.afterClose == nil {
		d.afterClose = fault.At(d.Rank, "a call", errClosed)
	}
	s.revoked.CompareAndSwap(nil, d.afterClose)
	s.changed()
	return first
}

// remembered is how many closed communicators can still say what their last calls were.
const remembered = 8

// Retire makes the members that wait for s find it gone.
func (s *State) Retire() {
	d := s.detector
	s.closed = true
	if d.closed = append(d.closed, s); len(d.closed) > remembered {
		d.closed = slices.Delete(d.closed, 0, 1)
	}
	if s.shared != nil {
		s.shared.leave(s)
	}
	if len(s.watchers) > 0 && !s.hasDecided() {
		s.tellWatchers(Notice{Report: d.report(s)})
	}
}

// set is m[key] = value, for a map that is made when it is first needed.
func set[V any](m *map[int]V, key int, value V) {
	if *m == nil {
		*m = map[int]V{}
	}
	(*m)[key] = value
}
