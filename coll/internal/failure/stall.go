package failure

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
)

// A Stall is a call that has lasted, and breaks nothing.
type Stall struct {
	Call   string
	Waited time.Duration
	Ranks  []int  // that it waits for
	Doing  string // what those are doing instead
}

const (
	// One look takes up so many calls, the oldest, and shows so many ranks of each.
	mostStalls, mostShown = 4, 8
	// A collective asks all members if they are so few, and otherwise those that it waits for itself.
	mostAsked = 64
)

// A stallWatch looks for stalls on a timer. What it asks at one look, it reports at the next.
type stallWatch struct {
	detector *Detector
	limit    time.Duration
	timer    *time.Timer            // nil unless stalls are watched
	again    map[Call]time.Duration // the age at which a call that has stalled is reported again
	pending  []stalledCall
	answers  map[Address]*Activity // by who was asked; nil until it has answered
}

type stalledCall struct {
	Call
	asked []Address
}

// WatchStalls reports each call that has lasted for limit, and again whenever that time has doubled.
// It comes before the first call. report runs without the lock.
func (d *Detector) WatchStalls(limit time.Duration, report func(Stall)) {
	w := &d.stalls
	w.detector, w.limit = d, limit
	w.timer = time.AfterFunc(limit, func() {
		d.Engine.Lock()
		stalls := w.look()
		d.Engine.Unlock()
		for _, s := range stalls {
			report(s)
		}
	})
}

func (w *stallWatch) stop() {
	if w.timer != nil {
		w.timer.Stop()
	}
}

func (w *stallWatch) look() (stalls []Stall) {
	if w.detector.stopped {
		return nil
	}
	for _, c := range w.pending {
		if !c.Ended() {
			stalls = append(stalls, w.conclude(c))
		}
	}
	w.pending, w.answers = nil, nil
	for c := range w.again {
		if c.Ended() {
			delete(w.again, c)
		}
	}
	next := w.limit
	for _, c := range w.detector.Engine.Calls() {
		age, due := c.Age(), max(w.again[c], w.limit)
		if age < due {
			next = min(next, due-age)
		} else if len(w.pending) < mostStalls {
			set(&w.again, c, 2*age)
			w.ask(c)
		}
	}
	if w.pending != nil {
		next = min(w.limit, AnswerTime)
		w.detector.Engine.Attend()
	}
	w.timer.Reset(max(next, FirstInquiry))
	return stalls
}

func (w *stallWatch) ask(c Call) {
	s := c.State()
	var asked []Address
	if c.Seq() > 0 && len(s.members) <= mostAsked {
		asked = slices.Delete(slices.Clone(s.members), s.member, s.member+1)
	} else {
		for _, rank := range c.Awaited() {
			asked = append(asked, s.members[s.memberOf(rank)])
		}
	}
	for _, m := range asked {
		if _, askedBefore := w.answers[m]; !askedBefore && !s.HasLeft(m.Rank) {
			set(&w.answers, m, nil)
			s.tell(m, Notice{AskActivity: true})
		}
	}
	w.pending = append(w.pending, stalledCall{c, asked})
}

func (w *stallWatch) hear(n *Notice) {
	if _, asked := w.answers[n.From]; asked {
		w.answers[n.From] = n.Activity
	}
}

// late passes over the members that are in the same collective, or beyond it, if any others are not.
func (w *stallWatch) late(c stalledCall) []Address {
	late := slices.Clone(c.asked)
	if c.Seq() > 0 {
		late = slices.DeleteFunc(late, func(m Address) bool {
			hasArrived := w.answers[m] != nil && w.answers[m].Started >= c.Seq()
			return hasArrived || c.State().HasLeft(m.Rank)
		})
	}
	if len(late) > 0 {
		return late
	}
	awaited := c.Awaited()
	return slices.DeleteFunc(c.asked, func(m Address) bool { return !slices.Contains(awaited, m.Rank) })
}

func (w *stallWatch) conclude(c stalledCall) Stall {
	stall := Stall{Call: c.String(), Waited: c.Age()}
	var doing []string
	for i, m := range w.late(c) {
		text := "does not answer, so it may be stopped"
		if a := w.answers[m]; a != nil {
			text = a.Text
		}
		stall.Ranks = append(stall.Ranks, m.Rank)
		if i < mostShown {
			doing = append(doing, fmt.Sprintf("rank %d %s", m.Rank, text))
		}
	}
	stall.Doing = strings.Join(doing, "; ")
	return stall
}

// tellActivity answers a rank whose call has stalled.
func (d *Detector) tellActivity(n *Notice) {
	a := &Activity{Text: "has closed the communicator"}
	if s := d.open[n.To]; s != nil {
		a.Started, a.Text = s.Started(), describeActivity(d.Engine.Calls(), s)
	}
	d.Engine.Tell(n.From.Rank, &Notice{From: Address{d.Rank, n.To}, To: n.From.Context, Activity: a})
}

// describeActivity prefers a call that a goroutine is blocked in to the requests, and the newest of either.
func describeActivity(calls []Call, asking *State) string {
	if len(calls) == 0 {
		if last := lastCall(&asking.callLog); last != "" {
			return "waits in no call; its last collective here was " + last
		}
		return "waits in no call, and has made no collective here"
	}
	c := calls[len(calls)-1]
	for _, other := range calls {
		if other.Blocks() {
			c = other
		}
	}
	text := "is in " + c.String()
	if c.State() != asking {
		text += ", on another communicator"
	}
	if ranks := c.Awaited(); len(ranks) > 0 {
		text += ", waiting for " + fault.List(ranks)
	}
	return text
}
