package failure

import (
	"sync"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/fault"
)

// Shared is the medium of goroutines: what the members of one communicator know together, so that one can act for all.
type Shared struct {
	members  []sharedMember
	boundary int
	revoked  atomic.Bool // some member tells all

	decision atomic.Pointer[Proposal] // of the agreement

	surveyed  sync.Once
	diagnosis *fault.Fault

	mu        sync.Mutex
	sides     [2]side
	listeners []Address // that receive from any source
}

type sharedMember struct {
	log       atomic.Pointer[callLog]
	closed    atomic.Bool
	died      bool // set before closed
	listening bool // it is among the listeners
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

func (sh *Shared) join(s *State)            { sh.members[s.member].log.Store(&s.callLog) }
func (sh *Shared) reliable() bool           { return true }
func (sh *Shared) peek(member int) *callLog { return sh.members[member].log.Load() }
func (sh *Shared) decide(p *Proposal)       { sh.decision.CompareAndSwap(nil, p) }
func (sh *Shared) decided() *Proposal       { return sh.decision.Load() }

func (sh *Shared) closure(member int) (why departure, closed bool) {
	if !sh.HasClosed(member) {
		return departure{}, false
	}
	return closure(sh.members[member].died), true
}

// announce has the first member to revoke tell all.
func (sh *Shared) announce(s *State, f *fault.Fault) {
	if !sh.revoked.Swap(true) {
		s.tellAll(Notice{Revoke: f})
	}
}

// diagnose reads the others' calls in place of a survey. All members get the first diagnosis.
func (sh *Shared) diagnose(s *State, doing string, seq uint64, err error) *fault.Fault {
	sh.surveyed.Do(func() {
		sh.diagnosis = sh.differenceFromAny(s)
		if sh.diagnosis == nil {
			sh.diagnosis = s.survey.conclude(doing, seq, err, sh.callStateOf)
		}
	})
	return sh.diagnosis
}

func (sh *Shared) differenceFromAny(s *State) *fault.Fault {
	for member, m := range s.members {
		if theirs := sh.peek(member); theirs != nil && member != s.member {
			if f := s.Inquiries.differenceFrom(m.Rank, theirs); f != nil {
				return f
			}
		}
	}
	return nil
}

func (sh *Shared) callStateOf(member int) (_ callState, known bool) {
	if theirs := sh.peek(member); theirs != nil {
		return theirs.callState(), true
	}
	return callState{}, true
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
	mine.open--
	if firstDeath || mine.open <= 1 {
		for _, listener := range sh.listeners {
			s.tell(listener, Notice{Review: true})
		}
	}
}

// witnesses returns the peers whose departure ends a receive from any source: one that has died, or all
// once they have left. The caller gets a notice when the answer may have changed.
func (sh *Shared) witnesses(w *Wildcard, _ bool) []Address {
	s := w.state
	sh.mu.Lock()
	defer sh.mu.Unlock()
	if me := &sh.members[s.member]; !me.listening {
		me.listening = true
		sh.listeners = append(sh.listeners, s.Address())
	}
	theirs := sh.sideOf(w.first)
	othersOpen := theirs.open
	if theirs == sh.sideOf(s.member) {
		othersOpen--
	}
	if theirs.dead == nil && othersOpen <= 0 {
		return w.peers()
	}
	return theirs.dead
}
