package failure

import (
	"sync"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/fault"
)

// Shared is what the goroutine ranks of one communicator know together, so that one can act for all.
type Shared struct {
	members  []sharedMember
	boundary int
	revoked  atomic.Bool // some member tells all

	decision atomic.Pointer[Proposal] // of the Agreement

	surveyed  sync.Once
	diagnosis *fault.Fault

	mu        sync.Mutex
	sides     [2]side
	listeners []Address // that receive from any source
}

type sharedMember struct {
	state  atomic.Pointer[State]
	closed atomic.Bool
	died   bool // set before closed
}

// A side is a group of an intercommunicator. All members of any other are on side 1.
type side struct {
	open int
	dead []Address // the first, if any
}

// NewShared is for so many members, of which those before boundary are one group of an intercommunicator.
func NewShared(members, boundary int) *Shared {
	return &Shared{members: make([]sharedMember, members), boundary: boundary, sides: [2]side{{open: boundary}, {open: members - boundary}}}
}

// HasClosed lets a send fail rather than be lost. It needs no lock, and sh may be nil.
func (sh *Shared) HasClosed(member int) bool { return sh != nil && sh.members[member].closed.Load() }

// findsGone notes that a goroutine has closed, which spares that one a report to each voter.
func (s *State) findsGone(member int) bool {
	if !s.shared.HasClosed(member) {
		return false
	}
	s.depart(s.members[member].Rank, closure(s.shared.members[member].died))
	return true
}

// decided returns the decision of the Agreement, or nil. sh may be nil.
func (sh *Shared) decided() *Proposal {
	if sh == nil {
		return nil
	}
	return sh.decision.Load()
}

func (sh *Shared) sideOf(member int) *side {
	if member < sh.boundary {
		return &sh.sides[0]
	}
	return &sh.sides[1]
}

// leave wakes the receives from any source if s is the first to die, or among the last to go.
func (sh *Shared) leave(s *State) {
	member := &sh.members[s.member]
	member.died = s.detector.Died
	member.closed.Store(true)
	sh.mu.Lock()
	defer sh.mu.Unlock()
	mine := sh.sideOf(s.member)
	firstDeath := s.detector.Died && mine.dead == nil
	if firstDeath {
		mine.dead = []Address{s.Address()}
	}
	if mine.open--; firstDeath || mine.open <= 1 {
		for _, listener := range sh.listeners {
			s.tell(listener, Notice{Review: true})
		}
	}
}

// Decisive returns the members, of so many from first on, whose departure ends a receive from any
// of them. It is for goroutines. s is marked as changed when the answer may have.
func (s *State) Decisive(first, count int) []Address {
	sh := s.shared
	sh.mu.Lock()
	defer sh.mu.Unlock()
	if !s.listening {
		s.listening, sh.listeners = true, append(sh.listeners, s.Address())
	}
	theirs := sh.sideOf(first)
	if theirs.dead == nil && (theirs.open == 0 || theirs.open == 1 && theirs == sh.sideOf(s.member)) {
		return s.members[first:][:count]
	}
	return theirs.dead
}
