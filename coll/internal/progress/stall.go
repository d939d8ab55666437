package progress

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/match"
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
	limit   time.Duration
	report  func(Stall)
	timer   *time.Timer
	pending []*inquiry
	answers map[failure.Address]*failure.Activity // by who was asked; nil until it has answered
}

type inquiry struct {
	op    *Op
	start time.Duration // tells its runs apart
	asked []failure.Address
}

// WatchStalls reports each call that has lasted for limit, and again whenever that time has doubled.
// It comes before the first call, and the engine has an Observer.
func (e *Engine) WatchStalls(limit time.Duration, report func(Stall)) {
	e.Lock()
	defer e.Unlock()
	w := &stallWatch{limit: limit, report: report}
	e.stalls, w.timer = w, time.AfterFunc(limit, func() {
		e.Lock()
		stalls := e.lookForStalls(w)
		e.Unlock()
		for _, s := range stalls {
			w.report(s)
		}
	})
}

func (e *Engine) lookForStalls(w *stallWatch) (stalls []Stall) {
	if e.stopped {
		return nil
	}
	now := clock()
	for _, q := range w.pending {
		if q.op.active && q.op.timing.start == q.start {
			stalls = append(stalls, w.conclude(q, now))
		}
	}
	w.pending, w.answers = nil, map[failure.Address]*failure.Activity{}
	next := now + w.limit
	for _, op := range e.waitingOps() {
		t := &op.timing
		if t.stallsAt = max(t.stallsAt, t.start+w.limit); t.stallsAt > now {
			next = min(next, t.stallsAt)
		} else if len(w.pending) < mostStalls {
			t.stallsAt = now + (now - t.start)
			w.ask(op)
		}
	}
	if w.pending != nil {
		next = now + min(w.limit, AnswerTime)
		e.Attend()
	}
	w.timer.Reset(max(next-now, firstInquiry))
	return stalls
}

// waitingOps returns the open ops that wait for other ranks, oldest first if they are timed.
func (e *Engine) waitingOps() (ops []*Op) {
	for _, c := range e.contexts {
		for op := range c.openOps().All {
			if collective, ok := op.kind.(*Collective); !ok || collective.state != queued {
				ops = append(ops, op)
			}
		}
	}
	slices.SortStableFunc(ops, func(a, b *Op) int { return cmp.Compare(a.timing.start, b.timing.start) })
	return ops
}

// awaitedRanks leaves out match.Any.
func (op *Op) awaitedRanks() (ranks []int) {
	switch k := op.kind.(type) {
	case *Exchange:
		ranks, _ = k.awaited()
	case *Collective:
		for _, member := range k.awaited() {
			ranks = append(ranks, op.context.rankOf(member))
		}
	}
	return slices.Compact(ranks)
}

func (op *Op) String() string {
	x, ok := op.kind.(*Exchange)
	if !ok {
		return op.kind.(*Collective).task.String()
	}
	tag := fmt.Sprint("tag ", x.Tag)
	if x.Tag == match.Any {
		tag = "any tag"
	}
	switch {
	case match.IsCollective(x.Tag):
		return x.Name
	case x.From == match.Any:
		return fmt.Sprintf("%s from any source, %s", x.Name, tag)
	}
	return x.Name + ", " + tag
}

func (w *stallWatch) ask(op *Op) {
	c, q := op.context, &inquiry{op: op, start: op.timing.start}
	if _, ok := op.kind.(*Collective); ok && len(c.Members()) <= mostAsked {
		q.asked = slices.Delete(slices.Clone(c.Members()), c.Member, c.Member+1)
	} else {
		for _, rank := range op.awaitedRanks() {
			q.asked = append(q.asked, c.Members()[c.MemberOf(rank)])
		}
	}
	for _, m := range q.asked {
		if _, asked := w.answers[m]; !asked && !c.HasLeft(m.Rank) {
			w.answers[m] = nil
			c.engine.Network.Tell(m.Rank, &failure.Notice{From: c.Address(), To: m.Context, AskActivity: true})
		}
	}
	w.pending = append(w.pending, q)
}

// conclude passes over the members that are in the same collective, or beyond it, if any others are not.
func (w *stallWatch) conclude(q *inquiry, now time.Duration) Stall {
	s, c, late := Stall{Call: q.op.String(), Waited: now - q.start}, q.op.context, q.asked
	if collective, ok := q.op.kind.(*Collective); ok {
		late = slices.DeleteFunc(slices.Clone(late), func(m failure.Address) bool {
			return c.HasLeft(m.Rank) || w.answers[m] != nil && w.answers[m].Started >= collective.seq
		})
	}
	if awaited := q.op.awaitedRanks(); len(late) == 0 {
		late = slices.DeleteFunc(q.asked, func(m failure.Address) bool { return !slices.Contains(awaited, m.Rank) })
	}
	var doing []string
	for i, m := range late {
		text := "does not answer, so it may be stopped"
		if a := w.answers[m]; a != nil {
			text = a.Text
		}
		if s.Ranks = append(s.Ranks, m.Rank); i < mostShown {
			doing = append(doing, fmt.Sprintf("rank %d %s", m.Rank, text))
		}
	}
	s.Doing = strings.Join(doing, "; ")
	return s
}

// hearActivity answers a question about this rank, or takes an answer. c may be nil.
func (e *Engine) hearActivity(n *failure.Notice, c *Context) {
	if n.Activity != nil {
		if e.stalls != nil && e.stalls.answers != nil {
			e.stalls.answers[n.From] = n.Activity
		}
		return
	}
	a := &failure.Activity{Text: "has closed the communicator"}
	if c != nil {
		a.Started, a.Text = c.Started(), e.activity(c)
	}
	e.Network.Tell(n.From.Rank, &failure.Notice{From: failure.Address{Rank: e.Rank, Context: n.To}, To: n.From.Context, Activity: a})
}

// activity prefers a call that a goroutine is blocked in to the requests, and the newest of either.
func (e *Engine) activity(asking *Context) string {
	ops := e.waitingOps()
	if len(ops) == 0 {
		if last := asking.LastCall(); last != "" {
			return "waits in no call; its last collective here was " + last
		}
		return "waits in no call, and has made no collective here"
	}
	op := ops[len(ops)-1]
	for _, other := range ops {
		if other.owner != nil || len(other.waiters) > 0 {
			op = other
		}
	}
	text := "is in " + op.String()
	if op.context != asking {
		text += ", on another communicator"
	}
	if ranks := op.awaitedRanks(); len(ranks) > 0 {
		text += ", waiting for " + fault.List(ranks)
	}
	return text
}
