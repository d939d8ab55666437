package failure

import "slices"

// A coordinator is the part of an agreement that collects. Votes may come before this member knows that it leads.
type coordinator struct {
	votes       map[int]ContextIDs // by rank, as the following
	excluded    map[int]bool       // some voter has lost them
	ended       map[int]bool       // some voter knows that they cannot go on
	acceptances map[int]bool
	requested   map[int]bool
	latest      *Proposal // among the votes
	proposed    bool
	answers     int // at the last requestVotes
	next        int // the members before it have answered or gone

	awaited    []int // the last result of awaitedRanks, or nil,
	departures int   // and how many were gone then
}

// count takes a vote. Of two ranks that have lost each other, the first to vote stays.
func (a *agreement) count(rank int, m *Step) {
	a.consider(m.Proposal)
	if a.excluded[rank] {
		return
	}
	set(&a.votes, rank, m.IDs)
	for _, lost := range m.Ranks {
		set(&a.excluded, lost, true)
		if _, suspected := slices.BinarySearch(m.Suspects, lost); !suspected {
			set(&a.ended, lost, true)
		}
	}
	a.awaited = nil
}

func (a *agreement) consider(p *Proposal) {
	if p != nil && (a.latest == nil || p.Ballot > a.latest.Ballot) {
		a.latest = p
	}
}

// takesPart reports whether a rank is another member that is still there.
func (a *agreement) takesPart(rank int) bool {
	return rank != a.state.detector.Rank && !a.excluded[rank] && !a.state.HasLeft(rank)
}

func (a *agreement) seesClosed(member int) bool {
	_, closed := a.state.medium.closure(member)
	return closed
}

func (a *agreement) awaits(rank int) bool {
	_, voted := a.votes[rank]
	return a.takesPart(rank) && (!voted || a.proposed && !a.acceptances[rank])
}

func (a *agreement) hasAllAnswers() bool {
	members := a.state.members
	for a.next < len(members) && !a.awaits(members[a.next].Rank) {
		a.next++
	}
	return a.next == len(members)
}

// hasQuorum ends the agreement if the answer is no.
func (a *agreement) hasQuorum() bool {
	rivals := a.rivals()
	if rivals != nil {
		a.conclude(&Proposal{Ballot: a.state.election.ballot, Rivals: rivals})
	}
	return rivals == nil
}

// coordinate needs a quorum twice, since voters may be cut off before they accept.
func (a *agreement) coordinate() {
	if !a.proposed && a.hasAllAnswers() && a.hasQuorum() {
		a.consider(a.accepted)
		a.accepted = &Proposal{Ballot: a.state.election.ballot, Survivors: a.survivors()}
		a.state.medium.decide(a.accepted)
		if decision := a.state.medium.decided(); decision != nil {
			a.conclude(decision)
			return
		}
		a.proposed, a.next, a.awaited = true, 0, nil
		for _, m := range a.state.members {
			if a.takesPart(m.Rank) {
				a.tell(m, Step{Kind: propose, Proposal: a.accepted})
			}
		}
	}
	if a.proposed && a.hasAllAnswers() && a.hasQuorum() {
		a.conclude(a.accepted)
	}
}

func (a *agreement) survivors() (all []Survivor) {
	if a.latest != nil { // somebody may have decided on it
		return a.latest.Survivors
	}
	for member, m := range a.state.members {
		if member == a.state.member {
			all = append(all, Survivor{member, a.mine})
		} else if a.takesPart(m.Rank) && !a.seesClosed(member) {
			all = append(all, Survivor{member, a.votes[m.Rank]})
		}
	}
	return all
}

// requestVotes has the members that have not voted say if they close, or know the decision. It returns all that it waits for.
// While votes are coming it asks nobody, since most of the others are on their way.
func (a *agreement) requestVotes() (ranks []int) {
	if answers := len(a.votes) + len(a.acceptances); answers != a.answers {
		a.answers = answers
		return nil
	}
	for _, m := range a.state.members[a.next:] {
		if !a.awaits(m.Rank) {
			continue
		}
		ranks = append(ranks, m.Rank)
		if !a.proposed && !a.requested[m.Rank] {
			set(&a.requested, m.Rank, true)
			a.tell(m, Step{Kind: requestVote})
		}
	}
	return ranks
}

// awaitedRanks returns a sorted slice that never changes. It has this rank too, if that has not begun.
func (a *agreement) awaitedRanks() []int {
	s := a.state
	if a.awaited == nil || a.departures != s.losses.count {
		a.awaited, a.departures = []int{}, s.losses.count
		for member, m := range s.members {
			selfIsLate := member == s.member && !a.begun
			if selfIsLate || a.awaits(m.Rank) && !a.seesClosed(member) {
				a.awaited = append(a.awaited, m.Rank)
			}
		}
		slices.Sort(a.awaited)
	}
	return a.awaited
}
