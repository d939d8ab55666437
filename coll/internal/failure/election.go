package failure

import (
	"time"

	"github.com/allfold/allfold/coll/internal/invariant"
)

// lookAhead bounds the rounds of a search for a member that is still there, since each
// may take a timeout. Having found n gone, it tries up to so many times n at once.
const lookAhead = 4

// A rank that does not answer in time is passed over as a candidate, or blamed. The times grow with
// the number of ranks that one has to serve, so that a busy host gives a late error, not a wrong one.
const (
	leastCandidateTime, leastQuietTime = 40 * time.Millisecond, 100 * time.Millisecond
	timePerRank, mostTime              = 4 * time.Millisecond, 2 * time.Second
	// A claim lasts for so many times candidateTime, and a term for so many.
	candidatesPerClaim, candidatesPerTerm = 3, 16
)

func timeFor(ranks int, least time.Duration) time.Duration {
	return min(max(least, time.Duration(ranks)*timePerRank), mostTime)
}

// An election picks the member that acts for all. The members are candidates in a fixed order, and
// the leader is the first that is not known to be gone.
//
// The leader coordinates an agreement itself. It need not be in a call when a deadline passes, so it grants the survey
// to the first member that claims it, once in each term. A later term is for when that member has failed. A survey
// must not wait for a leader that is stopped, so a claim that gets no answer goes to the next in line.
type election struct {
	state  *State
	ballot int // how many candidates are gone
	chosen int // the next one, as a member

	// Terms, which count from 1.
	granted     int // the last that this member has given away
	won, denied int // the last for which it has heard so
	called      int // the last in which another has run the survey
}

// candidate returns the member that leads when n before it are gone. Every member comes once,
// starting with member 0. They are far apart, because neighbours share hosts and fail together.
func (e *election) candidate(n int) (member int) {
	if n == 0 {
		return 0
	}
	size := uint64(len(e.state.members))
	stride := size * 618 / 1000
	for gcd(stride, size) != 1 {
		stride++
	}
	return int(uint64(n) * stride % size)
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// leader returns the leader as of the last passOverGone.
func (e *election) leader() Address { return e.state.members[e.chosen] }

// passOverGone reports whether the leader has changed. This member must not have closed, or there might be none.
func (e *election) passOverGone() (changed bool) {
	s := e.state
	for {
		if why, closed := s.medium.closure(e.chosen); closed { // which spares that member a report to each of the others
			s.depart(e.leader().Rank, why)
		}
		if !s.HasLeft(e.leader().Rank) {
			return changed
		}
		e.ballot++
		invariant.Check(e.ballot < len(s.members), "a member never passes over itself")
		e.chosen = e.candidate(e.ballot)
		changed = true
	}
}

// watchNextInLine has the candidates after the leader say when they close, and returns their ranks.
func (e *election) watchNextInLine() (ranks []int) {
	s := e.state
	for n := e.ballot + 1; n <= lookAhead*e.ballot && n < len(s.members); n++ {
		next := s.members[e.candidate(n)]
		s.Inquiries.subscribe(next)
		ranks = append(ranks, next.Rank)
	}
	return ranks
}

// candidateTime is how long a candidate has to answer.
func (e *election) candidateTime() time.Duration {
	return timeFor(len(e.state.members), leastCandidateTime)
}

// claim reports whether this member is to run the survey in a term. If no candidate answers, it is.
// The communicator must not have been revoked yet.
func (e *election) claim(term int) bool {
	s, answerTime := e.state, e.candidateTime()
	invariant.Check(s.agreement == nil || !s.agreement.begun, "a survey does not change the leader of an agreement")
	e.passOverGone()
	if e.leader() != s.Address() { // the leader's own deadline may be as near, and then no claim need dial it
		s.Linger(answerTime/8, func() bool { return e.isSettled(term) })
	}
	end := time.Now().Add(candidatesPerClaim * answerTime)
	for n := e.ballot; !e.isSettled(term) && s.Revoked() == nil; n++ {
		left := time.Until(end)
		if left <= 0 || n == len(s.members) {
			return true
		}
		candidate := s.members[e.candidate(n)]
		s.tell(candidate, Notice{Claim: term})
		s.detector.Engine.Check(candidate.Rank)
		s.Linger(min(left, answerTime), func() bool { return e.isSettled(term) || s.HasLeft(candidate.Rank) })
	}
	s.Linger(candidatesPerTerm*answerTime, func() bool { return e.hasWon(term) }) // an earlier candidate may yet grant it
	return e.hasWon(term) && s.Revoked() == nil
}

func (e *election) hasWon(term int) bool { return e.won >= term && e.called < term }

func (e *election) isSettled(term int) bool { return max(e.won, e.denied, e.called) >= term }

func (e *election) hearClaim(n *Notice) {
	if n.Claim <= e.granted {
		e.state.tell(n.From, Notice{Denied: n.Claim})
		return
	}
	e.granted = n.Claim
	e.state.tell(n.From, Notice{Granted: n.Claim})
}

// hear takes the terms that a notice mentions, if any.
func (e *election) hear(n *Notice) {
	if n.Granted|n.Denied|n.Survey == 0 {
		return
	}
	e.won = max(e.won, n.Granted)
	e.denied = max(e.denied, n.Denied)
	e.called = max(e.called, n.Survey)
	e.granted = max(e.granted, n.Survey)
	e.state.changed()
}
