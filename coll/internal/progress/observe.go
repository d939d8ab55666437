package progress

import (
	"cmp"
	"errors"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/match"
)

// A Record describes a call that has ended.
type Record struct {
	Call, Label, Algorithm string
	Bytes                  int
	Start                  time.Time
	Duration, Waited       time.Duration
	Awaited                int // the rank that it waited for longest at a stretch, or match.Any
	Err                    error
}

// A timing is kept for each run of an op, if the engine has an Observer.
type timing struct {
	start, waited time.Duration
	since         time.Duration // when the running wait began; 0 if there is none
	awaiting      int           // the rank that it is for
	longest       time.Duration
	awaited       int
	bytes         int
}

func (t *timing) begin() { *t = timing{start: clock(), awaited: match.Any} }

func (t *timing) beginWait(rank int) { t.since, t.awaiting = clock(), rank }

func (t *timing) endWait() {
	if t.since == 0 {
		return
	}
	length := clock() - t.since
	t.waited += length
	t.since = 0
	if length > t.longest && t.awaiting != match.Any {
		t.longest, t.awaited = length, t.awaiting
	}
}

// reportEnded hands the Observer the ops that have ended, and delivers their results. Its caller counts among the drivers.
func (e *Engine) reportEnded() {
	for op := e.unreported.First(); op != nil; op = e.unreported.First() {
		op.unreported.Remove()
		op.report()
	}
}

// reportAsCaller is reportEnded for a goroutine that is no driver.
func (e *Engine) reportAsCaller() {
	e.poller.drivers++
	e.reportEnded()
	e.poller.drivers--
}

func (op *Op) report() {
	t, r, err := &op.timing, &op.engine.record, op.outcome
	op.outcome = nil
	if !op.kind.describe(r, err) {
		op.deliver(err)
		return
	}
	r.Label, r.Start, r.Duration, r.Waited, r.Awaited, r.Err = op.Label, epoch.Add(t.start), clock()-t.start, t.waited, t.awaited, err
	op.context.observe(r, op.consumes(), op.deliver)
}

// consumes reports whether a run that succeeds cannot be repeated: it is a collective, or has taken a message.
func (op *Op) consumes() bool {
	x, ok := op.kind.(*Exchange)
	return !ok || x.From != ProcNull && x.Element != nil
}

// observe calls the Observer, and then deliver with the call's error, even if the Observer does not return.
// That fails the call. If the call had succeeded and consumes, its result is lost, which revokes c.
func (c *Context) observe(r *Record, consumes bool, deliver func(error)) {
	e, err, returned := c.engine, r.Err, false
	defer func() {
		r.Err = nil
		if returned {
			deliver(err)
			return
		}
		recovered := recover()
		f := fault.At(e.Rank, "the observer of "+r.Call, fault.Interruption(recovered))
		if err != nil {
			deliver(errors.Join(err, e.Export(f)))
		} else {
			if consumes {
				c.Revoke(f)
			}
			deliver(e.Export(f))
		}
		if recovered == nil {
			e.poller.exitDriver()
		}
	}()
	e.Observer(r)
	returned = true
}

// Report is for a call that is no op: one that was refused, or a collective that consists of others. It returns the call's error.
func (c *Context) Report(call, label string, start time.Time, err error) error {
	e := c.engine
	if e.Observer == nil {
		return err
	}
	e.Lock()
	defer e.Unlock()
	e.poller.drivers++
	e.reportEnded()
	e.record = Record{Call: call, Label: label, Start: start, Duration: time.Since(start), Awaited: match.Any, Err: err}
	c.observe(&e.record, true, func(outcome error) { err = outcome })
	e.poller.drivers--
	return err
}

// BeginTiming precedes the first Advance of a blocking collective, if the engine has an Observer.
func (c *Collective) BeginTiming() { c.timing.begin() }

// SpinTimed follows such an Advance that has paused with OnFlag. It spins briefly, as one with
// the effort Spin would have, but times the wait. It reports whether the flag is ready.
func (c *Collective) SpinTimed() (ready bool) {
	const polls = 1000
	if c.engine.Oversubscribed {
		return false
	}
	flag := c.context.Flag
	c.timing.beginWait(c.context.rankOf(flag.Member()))
	for i := 0; i < polls && !ready; i++ {
		ready = flag.Ready()
	}
	c.timing.endWait()
	return ready
}

func (c *Collective) describe(r *Record, err error) (shown bool) {
	r.Bytes = c.timing.bytes
	r.Call, r.Algorithm, shown = c.task.Describe(err)
	return shown
}

// timeWait follows a pause.
func (c *Collective) timeWait() {
	member := match.Any
	cc := c.context
	switch c.state {
	case polling, asleep:
		member = cc.Flag.Member()
	case onTransfers:
		for t := range cc.Batch.all {
			if t.state != complete && t.peer() != match.Any {
				member = t.peer()
				break
			}
		}
	default:
		return
	}
	c.timing.beginWait(c.context.rankOf(member))
}

func (x *Exchange) describe(r *Record, err error) (shown bool) {
	r.Call, r.Algorithm, r.Bytes = cmp.Or(x.Call, x.Name), "", x.Src.Bytes()
	if err == nil && x.From != ProcNull && x.Element != nil {
		r.Bytes = max(r.Bytes, x.status.Len*x.Element.Size)
	}
	if t := &x.timing; err == nil && x.From == match.Any && t.waited > 0 {
		t.awaited = x.context.peers()[x.status.Source].Rank
	}
	return !match.IsCollective(x.Tag)
}

// timeWait follows begin, if x has stayed open.
func (x *Exchange) timeWait() {
	rank := x.recv.From
	if x.recv.state != posted && x.recv.state != moving {
		rank = x.send.To.Rank
	}
	x.timing.beginWait(rank)
}

func (*Set) describe(*Record, error) (shown bool) { return false }
