package failure

import (
	"math"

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
	Evict   []int        `json:",omitempty"` // ranks; it may come with Revoke
	Review  bool         `json:",omitempty"` // a receive from any source may have other witnesses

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
	s.detector.Engine.Tell(to.Rank, &n)
}

func (s *State) tellAll(n Notice) {
	for _, m := range s.members {
		if m != s.Address() {
			s.tell(m, n)
		}
	}
}

// Hear handles a notice.
func (d *Detector) Hear(n *Notice) {
	if n.AskActivity {
		d.tellActivity(n)
		return
	}
	if n.Activity != nil {
		d.stalls.hear(n)
		return
	}
	s := d.find(n.To)
	if n.Dropped && (s == nil || s.Failure() == nil) {
		d.Undelivered(n.From.Rank, "had closed the communicator")
	}
	if s != nil {
		s.election.hear(n)
	}
	switch {
	case n.Ask || n.Watch:
		if answered := d.hearWatch(n, s); !answered && (n.Ask || s.Failure() != nil) {
			d.answer(n, s)
		}
	case n.Claim > 0:
		if answered := d.hearWatch(n, s); !answered {
			s.election.hearClaim(n)
		}
	case n.Revoke != nil && s == nil:
		d.answer(n, nil)
	case n.Step != nil:
		d.hearStep(n, s)
	case s == nil:
	case n.Revoke != nil || n.Evict != nil:
		s.flood.hear(n)
	case n.Report != nil:
		s.Inquiries.hearReport(n.From.Rank, n.Report)
	case n.Review:
		s.changed()
	}
}

// hearWatch has the sender told when s has closed. It reports whether that is now. s is nil if it is forgotten.
func (d *Detector) hearWatch(n *Notice, s *State) (answered bool) {
	if s == nil || s.closed {
		d.answer(n, s)
		return true
	}
	set(&s.Inquiries.watchers, n.From.Rank, n.From.Context)
	return false
}

func (d *Detector) answer(n *Notice, s *State) {
	d.tellIfLeftOut(n.From.Rank, n.To)
	d.Engine.Tell(n.From.Rank, &Notice{From: Address{d.Rank, n.To}, To: n.From.Context, Report: d.report(s)})
}

func (d *Detector) report(s *State) *Report {
	if s == nil {
		return &Report{Closed: true, Died: d.Died, Forgotten: true}
	}
	mine := s.callState()
	return &Report{
		Started: mine.started, Ended: s.ended(), Waiting: mine.waiting, Calls: appendStreaks(nil, &s.callLog),
		Revoked: s.Failure(), Closed: s.closed, Died: d.Died,
	}
}

// RejectMessage tells a rank that its message came after the communicator had been closed.
func (d *Detector) RejectMessage(rank int, id uint64) {
	if d.rejected == (Address{rank, id + 1}) { // the zero value means none
		return
	}
	d.rejected = Address{rank, id + 1}
	s := d.find(id)
	n := &Notice{From: Address{d.Rank, id}, To: math.MaxUint64, Report: d.report(s), Dropped: true}
	if s != nil {
		n.Dropped = s.Failure() == nil
		if member := s.memberOf(rank); member >= 0 {
			n.To = s.members[member].Context
		}
	}
	d.tellIfLeftOut(rank, id)
	d.Engine.Tell(rank, n)
}

// SendLastReports sends a rank the decisions that have left it out, and the reports of the communicators
// that were closed last, since it can no longer ask for them.
func (d *Detector) SendLastReports(rank int) {
	for id := range d.exclusions[rank] {
		d.tellIfLeftOut(rank, id)
	}
	for _, s := range d.closed {
		if member := s.memberOf(rank); member >= 0 {
			s.tell(s.members[member], Notice{Report: d.report(s)})
		}
	}
}
