package failure

import (
	"slices"

	"github.com/allfold/allfold/coll/internal/fault"
)

// At a deadline one member runs a survey: it asks all how far they have come, and revokes with what it
// finds. A process claims that task from a Candidate, who grants it once in each term. A later term is
// for when the member that had it has failed. Goroutines read each other's counts instead.

// A callState is how far a member has come.
type callState struct {
	started uint64
	waiting bool // in a collective
}

func (s *State) callState() callState {
	return callState{s.Started(), s.Running() || s.Queued.Load() > 0}
}

// A survey is one member's part in electing and running one. The terms count from 1.
type survey struct {
	granted     int // the last term that this member, as a candidate, has given away
	won, denied int // the last terms for which it has heard so
	called      int // the last in which another has run the survey

	running    bool
	callStates map[int]callState // by rank: the answers, and the last word of those that have closed
	next       int               // the members before it have answered or gone
}

// Claim asks a candidate for the right to run the survey.
func (s *State) Claim(candidate Address, term int) { s.tell(candidate, Notice{Claim: term}) }

// Elected reports whether a claim has been settled, and whether this member is to run the survey.
func (s *State) Elected(term int) (won, settled bool) {
	r := &s.survey
	return r.won >= term && r.called < term, max(r.won, r.denied, r.called) >= term
}

func (s *State) hearClaim(n *Notice) {
	if n.Claim <= s.survey.granted {
		s.tell(n.From, Notice{Denied: n.Claim})
		return
	}
	s.survey.granted = n.Claim
	s.tell(n.From, Notice{Granted: n.Claim})
}

func (s *State) hearElection(n *Notice) {
	if r := &s.survey; n.Granted|n.Denied|n.Survey != 0 {
		r.won, r.denied, r.called = max(r.won, n.Granted), max(r.denied, n.Denied), max(r.called, n.Survey)
		r.granted = max(r.granted, n.Survey)
		s.changed()
	}
}

// BeginSurvey asks all members how far they have come.
func (s *State) BeginSurvey(term int) {
	s.survey.running, s.survey.granted = true, max(s.survey.granted, term)
	s.tellAll(Notice{Ask: true, Survey: term})
}

// Answers returns a count that grows with each answer to the survey, and whether that has them all.
func (s *State) Answers() (count int, complete bool) {
	r := &s.survey
	for r.next < len(s.members) && !s.Unanswered(s.members[r.next].Rank) {
		r.next++
	}
	return len(r.callStates) + s.departures(), r.next == len(s.members)
}

// Unanswered reports whether the survey waits for a rank.
func (s *State) Unanswered(rank int) bool {
	_, answered := s.survey.callStates[rank]
	return !answered && rank != s.detector.Rank && !s.HasLeft(rank)
}

// Diagnose ends the survey over collective seq, whose deadline err is. Goroutines all get the first one.
func (s *State) Diagnose(doing string, seq uint64, err error) *fault.Fault {
	if sh := s.shared; sh != nil {
		sh.surveyed.Do(func() {
			if sh.diagnosis = s.differenceFromAny(); sh.diagnosis == nil {
				sh.diagnosis = s.diagnose(doing, seq, err)
			}
		})
		return sh.diagnosis
	}
	return s.diagnose(doing, seq, err)
}

// differenceFromAny does for goroutines what the answers to a survey do for processes.
func (s *State) differenceFromAny() *fault.Fault {
	for member := range s.members {
		if theirs := s.shared.members[member].state.Load(); theirs != nil && theirs != s {
			if f := s.differenceFrom(theirs); f != nil {
				return f
			}
		}
	}
	return nil
}

func (s *State) diagnose(doing string, seq uint64, err error) *fault.Fault {
	// A collective waits for those that were started before it, so whoever holds them up comes first.
	for _, seq := range [...]uint64{min(seq, s.ended()+1), seq} {
		if missing := s.missing(seq); missing != nil {
			slices.Sort(missing)
			return s.BlameRanks(doing, err, missing, "never arrived")
		}
	}
	return s.Blame(doing, err, "")
}

// missing returns the ranks that have not started a collective. It passes over those that an earlier one
// holds up, if there are others. One that has gone without a word may well have done its part.
func (s *State) missing(seq uint64) []int {
	var late, heldUp, dead []int
	for member, m := range s.members {
		theirs, known := s.callStateOf(member)
		switch why, gone := s.departure(m.Rank); {
		case member == s.member, known && theirs.started >= seq:
		case known && theirs.waiting:
			heldUp = append(heldUp, m.Rank)
		case known || !gone:
			late = append(late, m.Rank)
		case why.died:
			dead = append(dead, m.Rank)
		}
	}
	switch {
	case late != nil:
		return late
	case heldUp != nil:
		return heldUp
	}
	return dead
}

func (s *State) callStateOf(member int) (_ callState, known bool) {
	if s.shared == nil {
		theirs, known := s.survey.callStates[s.members[member].Rank]
		return theirs, known
	}
	if theirs := s.shared.members[member].state.Load(); theirs != nil {
		return theirs.callState(), true
	}
	return callState{}, true
}
