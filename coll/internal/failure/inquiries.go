package failure

import (
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
)

// A Watchlist is the ranks whose death would end some long wait. The engine has them checked in each round of inquiries.
type Watchlist struct {
	ranks   map[int]bool
	grown   bool   // since the last Check
	cleared uint64 // how often
}

func (w *Watchlist) add(rank int) {
	if !w.ranks[rank] {
		set(&w.ranks, rank, true)
		w.grown = true
	}
}

// Check calls check for each rank. It reports whether any is new since the last time.
func (w *Watchlist) Check(check func(rank int)) (grown bool) {
	for rank := range w.ranks {
		check(rank)
	}
	grown, w.grown = w.grown, false
	return grown
}

// Clear empties w, once no call is open.
func (w *Watchlist) Clear() {
	if len(w.ranks) > 0 {
		w.ranks = nil
		w.cleared++
	}
}

// Inquiries is what a member has asked single others, and what their reports have shown. The maps are by rank.
type Inquiries struct {
	state    *State
	watched  map[int]bool      // ranks that will report when they close or are revoked
	watchers map[int]uint64    // the reverse, with their context IDs
	asked    map[int]bool      // ranks that Ask has asked, and whether their report is on its way
	passed   map[int]uint64    // a call that it ended too long ago to remember
	endedBy  map[int]uint64    // the calls that it had ended, when that was more than this rank
	misses   map[int]time.Time // see isDue
}

// subscribe has a member say when it closes or is revoked. It returns how many notices that took.
func (q *Inquiries) subscribe(member Address) (notices int) {
	if q.watched[member.Rank] || member.Rank == q.state.detector.Rank {
		return 0
	}
	set(&q.watched, member.Rank, true)
	q.state.tell(member, Notice{Watch: true})
	return 1
}

// Watch is for an open call that waits for a member. That will say when it closes or is revoked, and
// its death will be noticed. Watch returns how many notices it has sent.
func (q *Inquiries) Watch(member Address) (notices int) {
	q.state.detector.Watchlist.add(member.Rank)
	return q.subscribe(member)
}

// Check is Watch for a caller that polls, and has no call open: it looks for a death only now.
func (q *Inquiries) Check(member Address) {
	q.subscribe(member)
	q.state.detector.Engine.Check(member.Rank)
}

// Missed is for a probe that has found no message from a member. A loop of probes is a wait, and has to learn of a lost rank as one does.
func (q *Inquiries) Missed(member Address) {
	if q.isDue(member.Rank) {
		q.Check(member)
	}
}

// isDue reports whether probes for a rank, or for anyRank, have missed for long enough since the first miss or the last inquiry.
func (q *Inquiries) isDue(rank int) bool {
	last, missed := q.misses[rank]
	if missed && time.Since(last) < 2*FirstInquiry {
		return false
	}
	set(&q.misses, rank, time.Now())
	return missed
}

// Ask is Watch for a collective. It also requests a report, which revokes the communicator if it shows a different
// call, unless the last request is unanswered or the report would say nothing new.
func (q *Inquiries) Ask(member int) (notices int) {
	at := q.state.members[member]
	q.state.detector.Watchlist.add(at.Rank)
	unanswered, askedBefore := q.asked[at.Rank]
	if unanswered || askedBefore && q.seesNoNews(member) {
		return 0
	}
	set(&q.asked, at.Rank, true)
	q.state.tell(at, Notice{Ask: true})
	return 1
}

// seesNoNews spares a goroutine a wake-up. One that has been asked tells by itself when it closes or is revoked.
func (q *Inquiries) seesNoNews(member int) bool {
	s := q.state
	theirs := s.medium.peek(member)
	return theirs != nil && theirs.ended() <= s.ended() && q.differenceFrom(s.members[member].Rank, theirs) == nil
}

// differenceFrom is firstDifference for a log that can be read in place.
func (q *Inquiries) differenceFrom(rank int, theirs *callLog) *fault.Fault {
	var room [historyLen]Streak
	return q.firstDifference(rank, appendStreaks(room[:0], theirs))
}

// firstDifference returns the first point at which a rank has made another call than this one, or nil.
func (q *Inquiries) firstDifference(rank int, theirs []Streak) *fault.Fault {
	for mine := range q.state.streaks {
		for i := range theirs {
			if mine.contradicts(&theirs[i]) {
				return Disagreement(q.state.detector.Rank, mine.String(), rank, theirs[i].String())
			}
		}
	}
	return nil
}

// hearReport revokes the communicator if a rank's report shows that the two have made different calls.
func (q *Inquiries) hearReport(rank int, theirs *Report) {
	s := q.state
	if q.asked[rank] {
		q.asked[rank] = false
	}
	if f := q.firstDifference(rank, theirs.Calls); f != nil {
		s.Revoke(f)
	}
	if theirs.Revoked != nil {
		s.flood.learn(theirs.Revoked)
	}
	if len(theirs.Calls) > 0 && theirs.Calls[0].First > s.ended()+1 {
		set(&q.passed, rank, theirs.Calls[0].First-1)
		s.changed()
	}
	if theirs.Ended > s.ended() && s.Running() {
		set(&q.endedBy, rank, theirs.Ended)
		s.changed()
	}
	s.survey.hear(rank, theirs)
	if theirs.Closed {
		s.depart(rank, closure(theirs.Died))
	}
}

func (q *Inquiries) reportToWatchers() {
	if len(q.watchers) == 0 {
		return
	}
	report := q.state.detector.report(q.state)
	for rank, id := range q.watchers {
		q.state.tell(Address{rank, id}, Notice{Report: report})
	}
}
