package failure

import (
	"cmp"
	"maps"
	"slices"

	"github.com/allfold/allfold/coll/internal/fault"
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

// A Step is one message of an Agreement.
type Step struct {
	Kind     stepKind
	IDs      ContextIDs `json:",omitzero"`
	Ranks    []int      `json:",omitempty"`
	Suspects []int      `json:",omitempty"` // sorted
	Proposal *Proposal  `json:",omitempty"`
}

// An Agreement finds the surviving members of a communicator, the same on all of them.
//
// It is Paxos that waits for every member not known to be gone. Each votes to the
// coordinator, which is the first candidate that it has not lost. That proposes the latest
// proposal among the votes, or else the voters; and it decides once all have accepted.
// So if anyone has decided, every later coordinator proposes the same. Of sides that
// have lost contact, only one has a quorum. It takes four notices for
// each member and coordinator. Goroutines need two, since the first proposal
// to be stored in their Shared is the decision.
//
// Notices drive it, so a member that has decided or given up goes on answering.
type Agreement struct {
	state     *State
	begun     bool
	suspended bool // its caller has given up, and may come again
	mine      ContextIDs

	ballot   int // how many candidates are gone
	leader   int // the next one, as a member
	voted    bool
	accepted *Proposal
	decision *Proposal
	parties  map[int]uint64 // ranks that wait for the decision, with their context IDs
	absent   []int          // ranks that every coordinator to answer a query has waited for
	reminded int            // members ahead, of the evictions
	answered bool           // by this coordinator

	coordinator
}

func (s *State) joinAgreement() *Agreement {
	if s.agreement == nil {
		s.agreement = &Agreement{state: s}
	}
	return s.agreement
}

// Agree begins an agreement, or resumes it, without some ranks. It revokes s, if nothing has, so that no member stays in a call.
func (s *State) Agree(mine ContextIDs, evict []int) (*Agreement, error) {
	a := s.joinAgreement()
	if s.isClosing() || a.begun && !a.suspended {
		return nil, fault.BadArgument("the communicator is closed, or has been shrunk before")
	}
	if a.suspended = false; a.decision == nil {
		s.Evict(evict)
	}
	if s.Revoked() == nil {
		s.Revoke(s.reasonToShrink())
	}
	a.begun, a.mine, a.awaited, a.absent, a.reminded = true, mine, nil, nil, 0
	s.AdvanceAgreement()
	return a, nil
}

// Suspend allows another Agree. Meanwhile a goes on.
func (a *Agreement) Suspend() { a.suspended = true }

// reasonToShrink is the loss that has led here, on whichever communicator, so that the others recover too.
func (s *State) reasonToShrink() *fault.Fault {
	d := s.detector
	gone := slices.DeleteFunc(s.goneRanks(), func(rank int) bool { return s.memberOf(rank) < 0 })
	recent := d.lastLoss != s.lossBefore
	if i := slices.IndexFunc(gone, s.hasDied); i >= 0 {
		return s.Gone(gone[i])
	}
	switch {
	case recent:
		return d.lastLoss
	case len(gone) > 0:
		return s.Gone(gone[0])
	}
	return fault.New(fault.Other, []int{d.Rank}, "rank %d has called Shrink", d.Rank)
}

func (s *State) goneRanks() []int {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(s.departed)), maps.Keys(s.detector.lost))))
}

func (a *Agreement) tell(to Address, m Step) { a.state.tell(to, Notice{Step: &m}) }

// Leader returns the coordinator.
func (a *Agreement) Leader() Address { return a.state.members[a.leader] }

// Leads reports whether this member is the coordinator.
func (a *Agreement) Leads() bool { return a.Leader() == a.state.Address() }

// AdvanceAgreement acts on what s has learnt.
func (s *State) AdvanceAgreement() {
	a := s.agreement
	if a == nil || !a.begun || a.decision != nil || s.isClosing() || s.evicted[s.detector.Rank] || s.detector.probes > 0 {
		return
	}
	for s.HasLeft(a.Leader().Rank) || s.findsGone(a.leader) {
		a.ballot, a.leader, a.voted, a.answered = a.ballot+1, s.candidateMember(a.ballot+1), false, false
	}
	if decision := s.shared.decided(); decision != nil {
		a.conclude(decision)
	} else if a.Leads() {
		a.coordinate()
	} else if !a.voted {
		a.voted = true
		a.tell(a.Leader(), Step{Kind: vote, IDs: a.mine, Ranks: s.goneRanks(), Suspects: s.suspects(), Proposal: a.accepted})
	}
}

func (s *State) hasDecided() bool { return s.agreement != nil && s.agreement.decision != nil }

// hearStep has the sender of any question told of the decision, or that this member has closed.
func (d *Detector) hearStep(n *Notice, s *State) {
	m := n.Step
	asks := m.Kind == vote || m.Kind == requestVote || m.Kind == propose || m.Kind == query
	if s != nil && s.hasDecided() {
		if asks {
			s.agreement.tell(n.From, Step{Kind: decide, Proposal: s.agreement.decision})
		}
		return
	}
	if asks {
		d.hearWatch(n, s)
	}
	if s != nil && !s.isClosing() && !s.evicted[n.From.Rank] {
		a := s.joinAgreement()
		if asks {
			set(&a.parties, n.From.Rank, n.From.Context)
		}
		a.hear(n.From, m)
		s.changed()
	}
}

func (a *Agreement) hear(from Address, m *Step) {
	switch m.Kind {
	case vote:
		a.count(from.Rank, m)
	case propose:
		if a.begun && from == a.Leader() {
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
		case decision.Rivals != nil && (!a.begun || from != a.Leader()): // this member's side may be another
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

func (a *Agreement) conclude(decision *Proposal) {
	a.decision = decision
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

// Outcome returns the decision, or an error, or neither yet.
func (a *Agreement) Outcome() ([]Survivor, error) {
	s, me := a.state, a.state.detector.Rank
	switch {
	case s.isClosing():
		return nil, errClosed
	case s.evicted[me] && (a.decision == nil || !a.decision.includes(s.member)):
		return nil, Eviction([]int{me})
	case a.decision == nil:
		return nil, nil
	case a.decision.Rivals != nil:
		return nil, s.noteLoss(noQuorum(a.decision.Rivals))
	case !a.decision.includes(s.member):
		return nil, fault.New(fault.PeerLost, []int{me}, "another rank has evicted rank %d or lost contact with it, and goes on without it", me)
	case a.decision.Survivors[len(a.decision.Survivors)-1].Member >= len(s.members):
		return nil, fault.New(fault.Other, []int{a.Leader().Rank}, "rank %d has named more survivors than there are ranks", a.Leader().Rank)
	}
	for member := 0; s.shared == nil && member < len(s.members); member++ {
		if !a.decision.includes(member) {
			set(&s.detector.reported, s.members[member].Rank, true)
		}
	}
	return a.decision.Survivors, nil
}

// Inquire asks after the members that the agreement waits for, and returns the ranks whose
// death would advance it. After a long wait those include the candidates that are next in line.
func (a *Agreement) Inquire(long bool) (ranks []int) {
	s := a.state
	if long {
		a.repeatEviction()
	}
	if a.Leads() {
		return a.requestVotes()
	}
	ranks = append(ranks, a.Leader().Rank)
	for n := a.ballot + 1; long && n <= lookAhead*a.ballot && n < len(s.members); n++ {
		s.Watch(s.Candidate(n))
		ranks = append(ranks, s.Candidate(n).Rank)
	}
	return ranks
}

// AskWhoIsAbsent follows a deadline. Only the coordinator knows, and it tells the voters, since it may close now.
func (a *Agreement) AskWhoIsAbsent() {
	if !a.Leads() {
		a.answered = false
		a.tell(a.Leader(), Step{Kind: query})
		return
	}
	a.narrow(a.awaitedRanks())
	for rank, id := range a.parties {
		a.tell(Address{rank, id}, Step{Kind: absent, Ranks: a.absent})
	}
}

// narrow keeps the ranks that were absent before too: the others have only yet to vote again.
func (a *Agreement) narrow(ranks []int) {
	before := a.absent
	if a.answered, a.absent = true, ranks; len(before) > 0 && !slices.Equal(before, ranks) {
		both := slices.DeleteFunc(slices.Clone(ranks), func(rank int) bool {
			_, found := slices.BinarySearch(before, rank)
			return !found
		})
		if len(both) > 0 {
			a.absent = both
		}
	}
}

// Absent returns the ranks that hold up the agreement, and whether AskWhoIsAbsent has had its answer.
func (a *Agreement) Absent() (ranks []int, answered bool) {
	if len(a.absent) == 0 {
		return []int{a.Leader().Rank}, a.answered
	}
	return a.absent, a.answered
}
