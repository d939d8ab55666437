// Package failure supervises a rank's communicators. It asks after the ranks that a long wait
// depends on, finds the rank at fault, revokes, and agrees on who has survived.
//
// A rank has one Detector, and a State for each communicator. The parts of a State are:
//
//	callLog    the collectives that this rank has made
//	roster     the members
//	losses     the members that are gone
//	Inquiries  questions to single members, and what the answers showed
//	Wildcard   the watch that receives from any source need
//	flood      spreads a revocation and evictions to all members
//	election   picks the member that acts for all, in a survey and in an agreement
//	survey     finds the ranks that hold up a collective at its deadline
//	agreement  finds the survivors
//	medium     what differs between goroutines and processes
//
// A "rank" here is a world rank, and a "member" a position in a communicator. Unless a method
// says otherwise, its caller holds the lock of the rank's Engine. Only Agree, Diagnose and
// Linger wait, and they let go of the lock meanwhile.
package failure

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
)

// An Address names one rank's end of a communicator.
type Address struct {
	Rank    int
	Context uint64
}

var errClosed = fault.BadArgument("the communicator is closed")

// A State is one rank's knowledge of one communicator.
type State struct {
	detector *Detector
	id       uint64
	waiter   Waiter
	medium   medium
	closed   bool // Retire has been called

	roster
	revoked atomic.Pointer[fault.Fault]
	losses  losses
	callLog

	Inquiries Inquiries
	Wildcard  Wildcard
	flood     flood
	election  election
	survey    survey
	agreement *agreement // nil until a member begins one
}

// Open prepares s, and has d pass it the notices for id.
func (s *State) Open(d *Detector, id uint64, w Waiter) {
	s.detector, s.id, s.waiter, s.medium = d, id, w, distributed{}
	s.losses.detector = d
	s.Inquiries.state = s
	s.Wildcard.state = s
	s.flood.state = s
	s.election.state = s
	s.survey.state = s
	set(&d.open, id, s)
}

// SetGroup is called once, before the first call. It keeps the slice.
func (s *State) SetGroup(members []Address, g Group) {
	s.roster = roster{members: members, member: g.Member, index: g.MemberOf}
	s.Wildcard.first, s.Wildcard.count = g.FirstPeer, g.Peers
	s.losses.before = s.detector.lastLoss
	for rank := range s.detector.lost {
		if s.memberOf(rank) >= 0 {
			s.losses.count++
		}
	}
	s.medium = g.medium()
	s.medium.join(s)
	if s.flood.isActive() { // a member that was quicker has revoked s already
		s.flood.begin()
		s.changed()
	}
}

// Address returns where other ranks reach s. It needs no lock.
func (s *State) Address() Address { return Address{s.detector.Rank, s.id} }

func (s *State) changed() { s.waiter.Changed() }

// Review acts on what s has learnt. The engine calls it after Waiter.Changed, once notices may be sent.
func (s *State) Review() {
	s.flood.watchSuccessor()
	if s.agreement != nil {
		s.agreement.advance()
	}
}

// Linger gives answers some time to come in, unless s is revoked.
func (s *State) Linger(limit time.Duration, enough func() bool) {
	s.waiter.Await(limit, nil, func() bool { return enough() || s.Revoked() != nil })
}

func never() bool { return false }

// Refusal returns why Enter failed. It needs no lock.
func (s *State) Refusal() error {
	if f := s.Revoked(); f != nil {
		return f
	}
	return fault.BadArgument("another goroutine is in a collective on this communicator; give each its own Dup")
}

// Revoke makes every member's calls fail. It returns the first cause, which need not be f.
func (s *State) Revoke(f *fault.Fault) *fault.Fault {
	if s.flood.adopt(f) {
		s.medium.announce(s, f)
	}
	return s.Revoked()
}

// Revoked returns the first cause of failure that s has learnt, or nil. It needs no lock.
func (s *State) Revoked() *fault.Fault { return s.revoked.Load() }

// Failure is Revoked, except that closing is no failure.
func (s *State) Failure() *fault.Fault {
	if f := s.Revoked(); f != nil && !errors.Is(f, errClosed) {
		return f
	}
	return nil
}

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

// Retire makes the members that wait for s find it gone.
func (s *State) Retire() {
	s.closed = true
	s.detector.retire(s)
	s.flood.stopWatching()
	s.medium.leave(s)
	if !s.agreement.hasDecided() {
		s.Inquiries.reportToWatchers()
	}
}

// set is m[key] = value, for a map that is made when it is first needed.
func set[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
