package failure

import (
	"slices"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
)

// A survey finds the ranks that hold up a collective at its deadline. One member, which the election
// picks, asks all how far they have come, and revokes with what it finds.
type survey struct {
	state   *State
	awaited bool              // some call of this member has reached its deadline
	running bool              // this member has asked
	answers map[int]callState // by rank, with the last word of those that have closed
	next    int               // the members before it have answered or gone
}

// await returns when this member has run the survey, or the communicator is revoked. One survey is enough for all its calls.
func (v *survey) await() {
	s := v.state
	for v.awaited && s.Revoked() == nil {
		s.Linger(mostTime, never)
	}
	v.awaited = true
	for term := 1; s.Revoked() == nil; term++ {
		start := time.Now()
		if s.election.claim(term) {
			v.begin(term)
			v.collect(start.Add(AnswerTime - FirstInquiry/2))
			return
		}
	}
}

func (v *survey) begin(term int) {
	e := &v.state.election
	e.granted = max(e.granted, term)
	v.running = true
	v.state.tellAll(Notice{Ask: true, Survey: term})
}

// collect waits for all answers until a time, and after that for as long as they come.
func (v *survey) collect(until time.Time) {
	s := v.state
	heard, lastAnswer := 0, time.Now()
	for !v.isComplete() && s.Revoked() == nil {
		silent := 0
		for _, m := range s.members {
			if v.lacks(m.Rank) {
				s.detector.Engine.Check(m.Rank)
				silent++
			}
		}
		left := max(time.Until(until), timeFor(silent, leastQuietTime)-time.Since(lastAnswer))
		s.Linger(min(left, FirstInquiry), v.isComplete)
		if count := len(v.answers) + s.losses.count; count != heard {
			heard, lastAnswer = count, time.Now()
		} else if left <= 0 {
			return
		}
	}
}

func (v *survey) hear(rank int, r *Report) {
	isLastWord := r.Closed && !v.state.medium.reliable()
	if (v.running || isLastWord) && !r.Forgotten {
		set(&v.answers, rank, callState{r.Started, r.Waiting})
		v.state.changed()
	}
}

func (v *survey) isComplete() bool {
	members := v.state.members
	for v.next < len(members) && !v.lacks(members[v.next].Rank) {
		v.next++
	}
	return v.next == len(members)
}

// lacks reports whether the survey waits for a rank.
func (v *survey) lacks(rank int) bool {
	_, answered := v.answers[rank]
	return !answered && rank != v.state.detector.Rank && !v.state.HasLeft(rank)
}

// A lookup says how far a member has come, if that is known.
type lookup func(member int) (_ callState, known bool)

func (v *survey) answerOf(member int) (_ callState, known bool) {
	theirs, known := v.answers[v.state.members[member].Rank]
	return theirs, known
}

// conclude returns the fault of collective seq, whose deadline err is.
func (v *survey) conclude(doing string, seq uint64, err error, stateOf lookup) *fault.Fault {
	s := v.state
	// A collective waits for those that were started before it, so whoever holds them up comes first.
	for _, seq := range [...]uint64{min(seq, s.ended()+1), seq} {
		if missing := v.missing(seq, stateOf); missing != nil {
			slices.Sort(missing)
			return s.BlameRanks(doing, err, missing, "never arrived")
		}
	}
	return s.Blame(doing, err, "")
}

// missing returns the ranks that have not started a collective. It passes over those that an earlier one
// holds up, if there are others. One that has gone without a word may well have done its part.
func (v *survey) missing(seq uint64, stateOf lookup) []int {
	s := v.state
	var late, heldUp, dead []int
	for member, m := range s.members {
		theirs, known := stateOf(member)
		why, gone := s.losses.of(m.Rank)
		switch {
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
