package failure

import (
	"math"
	"slices"

	"github.com/allfold/allfold/coll/internal/fault"
)

// A Notice is a message about a communicator. It carries no user data.
type Notice struct {
	From Address
	To   uint64

	Watch   bool         `json:",omitempty"` // send a Report once you have closed, and pass on a Revoke
	Ask     bool         `json:",omitempty"` // the same, and send a Report now
	Report  *Report      `json:",omitempty"`
	Dropped bool         `json:",omitempty"` // a message came after the communicator was closed
	Revoke  *fault.Fault `json:",omitempty"`
	Step    *Step        `json:",omitempty"`
	Evict   []int        `json:",omitempty"` // ranks
	Review  bool         `json:",omitempty"` // the result of Decisive may have changed

	AskActivity bool      `json:",omitempty"`
	Activity    *Activity `json:",omitempty"`

	// Terms of a survey. Survey goes with Ask.
	Claim, Granted, Denied, Survey int `json:",omitempty"`
}

// An Activity says what a rank is doing, to one whose call has stalled.
type Activity struct {
	Started uint64 // collectives
	Text    string
}

// A Report says where a rank stands on a communicator.
type Report struct {
	Started, Ended uint64
	Waiting        bool // in a collective
	Calls          []Streak
	Revoked        *fault.Fault // in case the news of it did not get through
	Closed         bool
	Died           bool // the rank did not end in good order
	Forgotten      bool // it was closed so long ago that nothing else is known
}

func (s *State) tell(to Address, n Notice) {
	n.From, n.To = s.Address(), to.Context
	s.detector.Tell(to.Rank, &n)
}

func (s *State) tellAll(n Notice) {
	for _, m := range s.members {
		if m != s.Address() {
			s.tell(m, n)
		}
	}
}

func (s *State) tellWatchers(n Notice) {
	for rank, id := range s.watchers {
		s.tell(Address{rank, id}, n)
	}
}

// Watch has a member say when it closes or is revoked. It reports whether that took a notice.
func (s *State) Watch(member Address) bool {
	if s.watched[member.Rank] || member.Rank == s.detector.Rank {
		return false
	}
	set(&s.watched, member.Rank, true)
	s.tell(member, Notice{Watch: true})
	return true
}

// Watches reports whether Watch was called for a rank.
func (s *State) Watches(rank int) bool { return s.watched[rank] }

// Ask requests a member's report, which revokes s if it shows a different call.
func (s *State) Ask(member Address) { s.tell(member, Notice{Ask: true}) }

// Inquire is Ask, unless its last one is unanswered or the report would say nothing new. It returns how many notices it has sent.
func (s *State) Inquire(member int) int {
	at := s.members[member]
	if unanswered, before := s.asked[at.Rank]; unanswered || before && s.seesNoNews(member) {
		return 0
	}
	set(&s.asked, at.Rank, true)
	s.Ask(at)
	return 1
}

// seesNoNews spares a goroutine a wake-up. One that has been asked tells by itself when it closes or is revoked.
func (s *State) seesNoNews(member int) bool {
	if s.shared == nil {
		return false
	}
	theirs := s.shared.members[member].state.Load()
	return theirs != nil && theirs.ended() <= s.ended() && s.differenceFrom(theirs) == nil
}

func (d *Detector) findClosed(id uint64) *State {
	if i := slices.IndexFunc(d.closed, func(s *State) bool { return s.id == id }); i >= 0 {
		return d.closed[i]
	}
	return nil
}

// Hear handles a notice for s, which is nil if it has been retired.
func (d *Detector) Hear(n *Notice, s *State) {
	if s == nil {
		s = d.findClosed(n.To)
	}
	if n.Dropped && (s == nil || s.Failure() == nil) {
		d.Undelivered(n.From.Rank, "had closed the communicator")
	}
	if s != nil {
		s.hearElection(n)
	}
	switch {
	case n.Ask || n.Watch:
		if answered := d.hearWatch(n, s); !answered && (n.Ask || s.Failure() != nil) {
			d.answer(n, s)
		}
	case n.Claim > 0:
		if answered := d.hearWatch(n, s); !answered {
			s.hearClaim(n)
		}
	case n.Revoke != nil:
		d.hearRevoke(n, s)
	case n.Step != nil:
		d.hearStep(n, s)
	case s == nil:
	case n.Report != nil:
		s.compare(n.From.Rank, n.Report)
	case n.Evict != nil:
		s.hearEviction(n)
	case n.Review:
		s.changed()
	}
}

// hearWatch has the sender told when s has closed. It reports whether that is now.
func (d *Detector) hearWatch(n *Notice, s *State) (answered bool) {
	if answered = s == nil || s.closed; answered {
		d.answer(n, s)
	} else {
		set(&s.watchers, n.From.Rank, n.From.Context)
	}
	return answered
}

func (d *Detector) answer(n *Notice, s *State) {
	s.tellIfLeftOut(n.From)
	d.Tell(n.From.Rank, &Notice{From: Address{d.Rank, n.To}, To: n.From.Context, Report: d.report(s)})
}

func (d *Detector) report(s *State) *Report {
	if s == nil {
		return &Report{Closed: true, Died: d.Died, Forgotten: true}
	}
	mine := s.callState()
	return &Report{Started: mine.started, Ended: s.ended(), Waiting: mine.waiting, Calls: s.streaks(nil), Revoked: s.Failure(), Closed: s.closed, Died: d.Died}
}

// compare revokes s if a rank's report shows that the two have made different calls.
func (s *State) compare(rank int, theirs *Report) {
	if s.asked[rank] {
		s.asked[rank] = false
	}
	if f := s.firstDifference(rank, theirs.Calls); f != nil {
		s.Revoke(f)
	}
	if theirs.Revoked != nil {
		s.learn(theirs.Revoked)
	}
	if len(theirs.Calls) > 0 && theirs.Calls[0].First > s.ended()+1 {
		set(&s.passed, rank, theirs.Calls[0].First-1)
		s.changed()
	}
	if theirs.Ended > s.ended() && s.Running() {
		set(&s.endedBy, rank, theirs.Ended)
		s.changed()
	}
	if (s.survey.running || theirs.Closed && s.shared == nil) && !theirs.Forgotten {
		set(&s.survey.callStates, rank, callState{theirs.Started, theirs.Waiting})
		s.changed()
	}
	if theirs.Closed {
		s.depart(rank, closure(theirs.Died))
	}
}

// RejectMessage tells a rank that its message came after the communicator had been closed.
func (d *Detector) RejectMessage(rank int, id uint64) {
	if d.rejected == (Address{rank, id + 1}) { // the zero value means none
		return
	}
	d.rejected = Address{rank, id + 1}
	s := d.findClosed(id)
	n := &Notice{From: Address{d.Rank, id}, To: math.MaxUint64, Report: d.report(s), Dropped: true}
	if s != nil {
		if n.Dropped = s.Failure() == nil; s.memberOf(rank) >= 0 {
			n.To = s.members[s.memberOf(rank)].Context
		}
	}
	d.Tell(rank, n)
}

// SendLastReports sends a rank the reports of the communicators that were closed last, since it can no longer ask for them.
func (d *Detector) SendLastReports(rank int) {
	for _, s := range d.closed {
		if member := s.memberOf(rank); member >= 0 {
			s.tellIfLeftOut(s.members[member])
			s.tell(s.members[member], Notice{Report: d.report(s)})
		}
	}
}
