package failure

import (
	"cmp"
	"slices"

	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/invariant"
)

type stepKind uint8

const (
	vote        stepKind = iota + 1 // IDs, the Ranks that the sender has lost, the Suspects among them, and the last Proposal that it has accepted
	requestVote                     // the coordinator lacks a vote
	propose
	accept
	decide // on the Proposal, or if that is nil on the one accepted
	query  // whom does the coordinator wait for?
	absent // for these Ranks
)

// A Step is one message of an agreement.
type Step struct {
	Kind     stepKind
	IDs      ContextIDs `json:",omitzero"`
	Ranks    []int      `json:",omitempty"`
	Suspects []int      `json:",omitempty"` // sorted
	Proposal *Proposal  `json:",omitempty"`
}

// An agreement finds the surviving members of a communicator, the same on all of them.
//
// It is Paxos that waits for every member not known to be gone. Each votes to the
// coordinator, which is its election's leader. That proposes the latest
// proposal among the votes, or else the voters; and it decides once all have accepted.
// So if anyone has decided, every later coordinator proposes the same. Of sides that
// have lost contact, only one has a quorum. It takes four notices for
// each member and coordinator. Goroutines need two, since the first proposal
// to be stored in their Shared is the decision.
//
// Notices drive it, so a member that has decided or given up goes on answering.
type agreement struct {
	state     *State
	begun     bool
	suspended bool // its caller has given up, and may come again
	mine      ContextIDs

	voted     bool // to this coordinator
	accepted  *Proposal
	decision  *Proposal
	parties   map[int]uint64 // ranks that wait for the decision, with their context IDs
	absentees []int          // ranks that every coordinator to answer a query has waited for
	answered  bool           // by this coordinator

	coordinator
}

func (s *State) joinAgreement() *agreement {
	if s.agreement == nil {
		s.agreement = &agreement{state: s}
	}
	return s.agreement
}

// begin begins a, or resumes it, without some ranks. It revokes the communicator, if nothing has, so that no member stays in a call.
func (a *agreement) begin(mine ContextIDs, evict []int) error {
	s := a.state
	if s.isClosing() || a.begun && !a.suspended {
		return fault.BadArgument("the communicator is closed, or has been shrunk before")
	}
	a.suspended = false
	if a.decision == nil {
		s.flood.evict(evict)
	}
	if s.Revoked() == nil {
		s.Revoke(a.reason())
	}
	a.begun, a.mine = true, mine
	a.awaited, a.absentees = nil, nil
	a.advance()
	return nil
}

// reason is the loss that has led here, on whichever communicator, so that the others recover too.
func (a *agreement) reason() *fault.Fault {
	s, d := a.state, a.state.detector
	gone := slices.DeleteFunc(s.losses.ranks(), func(rank int) bool { return s.memberOf(rank) < 0 })
	if i := slices.IndexFunc(gone, s.losses.hasDied); i >= 0 {
		return s.Gone(gone[i])
	}
	switch {
	case d.lastLoss != s.losses.before:
		return d.lastLoss
	case len(gone) > 0:
		return s.Gone(gone[0])
	}
	return fault.New(fault.Other, []int{d.Rank}, "rank %d has called Shrink", d.Rank)
}

func (a *agreement) tell(to Address, m Step) { a.state.tell(to, Notice{Step: &m}) }

// leader returns the coordinator.
func (a *agreement) leader() Address { return a.state.election.leader() }

func (a *agreement) leads() bool { return a.leader() == a.state.Address() }

// advance acts on what the State has learnt.
func (a *agreement) advance() {
	s := a.state
	underWay := a.begun && a.decision == nil
	isOut := s.isClosing() || s.flood.evicted[s.detector.Rank]
	if !underWay || isOut || s.detector.probes > 0 {
		return
	}
	if s.election.passOverGone() {
		a.voted, a.answered = false, false
	}
	switch decision := s.medium.decided(); {
	case decision != nil:
		a.conclude(decision)
	case a.leads():
		a.coordinate()
	case !a.voted:
		a.voted = true
		a.tell(a.leader(), Step{Kind: vote, IDs: a.mine, Ranks: s.losses.ranks(), Suspects: s.losses.suspects(), Proposal: a.accepted})
	}
}

// hasDecided may be called on nil.
func (a *agreement) hasDecided() bool { return a != nil && a.decision != nil }

// hearStep has the sender of any question told of the decision, or that this member has closed.
func (d *Detector) hearStep(n *Notice, s *State) {
	m := n.Step
	asks := m.Kind == vote || m.Kind == requestVote || m.Kind == propose || m.Kind == query
	if s != nil && s.agreement.hasDecided() {
		if asks {
			s.agreement.tell(n.From, Step{Kind: decide, Proposal: s.agreement.decision})
		}
		return
	}
	if asks {
		d.hearWatch(n, s)
	}
	if s != nil && !s.isClosing() && !s.flood.evicted[n.From.Rank] {
		a := s.joinAgreement()
		if asks {
			set(&a.parties, n.From.Rank, n.From.Context)
		}
		a.hear(n.From, m)
		s.changed()
	}
}

func (a *agreement) hear(from Address, m *Step) {
	switch m.Kind {
	case vote:
		a.count(from.Rank, m)
	case propose:
		if a.begun && from == a.leader() {
			a.accepted = m.Proposal
			a.tell(from, Step{Kind: accept})
		}
	case accept:
		set(&a.acceptances, from.Rank, true)
		a.awaited = nil
	case decide:
		delete(a.parties, from.Rank)
		switch decision := cmp.Or(m.Proposal, a.accepted); {
		case decision == nil:
		case decision.Rivals != nil && (!a.begun || from != a.leader()): // this member's side may be another
			a.state.depart(from.Rank, closedInOrder)
		default:
			a.conclude(decision)
		}
	case query:
		a.tell(from, Step{Kind: absent, Ranks: a.awaitedRanks()})
	case absent:
		a.narrow(m.Ranks)
	}
}

func (a *agreement) conclude(decision *Proposal) {
	invariant.Check(a.decision == nil, "an agreement decides once")
	a.decision = decision
	a.state.detector.recordExclusions(a.state, decision)
	for rank, id := range a.parties {
		m := Step{Kind: decide, Proposal: decision}
		if a.acceptances[rank] && decision == a.accepted {
			m.Proposal = nil
		}
		a.tell(Address{rank, id}, m)
	}
	a.parties, a.coordinator = nil, coordinator{}
	a.state.changed()
}

// outcome returns the decision, or an error, or neither yet.
func (a *agreement) outcome() ([]Survivor, error) {
	s, me := a.state, a.state.detector.Rank
	switch {
	case s.isClosing():
		return nil, errClosed
	case s.flood.evicted[me] && (a.decision == nil || !a.decision.includes(s.member)):
		return nil, Eviction([]int{me})
	case a.decision == nil:
		return nil, nil
	case a.decision.Rivals != nil:
		return nil, s.noteLoss(noQuorum(a.decision.Rivals))
	case !a.decision.includes(s.member):
		return nil, fault.New(fault.PeerLost, []int{me}, "another rank has evicted rank %d or lost contact with it, and goes on without it", me)
	case a.decision.Survivors[len(a.decision.Survivors)-1].Member >= len(s.members):
		return nil, fault.New(fault.Other, []int{a.leader().Rank}, "rank %d has named more survivors than there are ranks", a.leader().Rank)
	}
	if !s.medium.reliable() {
		for member, m := range s.members {
			if !a.decision.includes(member) {
				set(&s.detector.reported, m.Rank, true)
			}
		}
	}
	return a.decision.Survivors, nil
}

// inquire asks after the members that the agreement waits for, and returns the ranks whose
// death would advance it. After a long wait those include the candidates that are next in line.
func (a *agreement) inquire(long bool) (ranks []int) {
	s := a.state
	if long {
		s.flood.remind()
	}
	if a.leads() {
		return a.requestVotes()
	}
	ranks = append(ranks, a.leader().Rank)
	if long {
		ranks = append(ranks, s.election.watchNextInLine()...)
	}
	return ranks
}

// askWhoIsAbsent follows a deadline. Only the coordinator knows, and it tells the voters, since it may close now.
func (a *agreement) askWhoIsAbsent() {
	if !a.leads() {
		a.answered = false
		a.tell(a.leader(), Step{Kind: query})
		return
	}
	a.narrow(a.awaitedRanks())
	for rank, id := range a.parties {
		a.tell(Address{rank, id}, Step{Kind: absent, Ranks: a.absentees})
	}
}

// narrow keeps the ranks that were absent before too: the others have only yet to vote again.
func (a *agreement) narrow(ranks []int) {
	before := a.absentees
	a.answered, a.absentees = true, ranks
	if len(before) > 0 && !slices.Equal(before, ranks) {
		both := slices.DeleteFunc(slices.Clone(ranks), func(rank int) bool {
			_, found := slices.BinarySearch(before, rank)
			return !found
		})
		if len(both) > 0 {
			a.absentees = both
		}
	}
}

// absent returns the ranks that hold up the agreement.
func (a *agreement) absent() []int {
	if len(a.absentees) == 0 {
		return []int{a.leader().Rank}
	}
	return a.absentees
}
