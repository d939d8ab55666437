package progress

import (
	"cmp"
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
	stallsAt      time.Duration
}

func (t *timing) begin() { *t = timing{start: clock(), awaited: match.Any} }

func (t *timing) beginWait(rank int) { t.since, t.awaiting = clock(), rank }

func (t *timing) endWait() {
	if t.since == 0 {
		return
	}
	length := clock() - t.since
	if t.waited, t.since = t.waited+length, 0; length > t.longest && t.awaiting != match.Any {
		t.longest, t.awaited = length, t.awaiting
	}
}

// report hands the Observer an op that ends, and returns its error.
func (op *Op) report(err error) error {
	t, r := &op.timing, &op.engine.record
	if t.endWait(); !op.kind.describe(r, err) {
		return err
	}
	r.Label, r.Start, r.Duration, r.Waited, r.Awaited, r.Err = op.Label, epoch.Add(t.start), clock()-t.start, t.waited, t.awaited, err
	return op.engine.observe(r)
}

// observe turns the Observer's panic into the call's error, since the lock is held.
func (e *Engine) observe(r *Record) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil && r.Err == nil {
			r.Err = e.Export(fault.At(e.Rank, "the observer of "+r.Call, fault.Interruption(recovered)))
		}
		err, r.Err = r.Err, nil
	}()
	e.Observer(r)
	return
}

// Report is for a call that is no op: one that was refused, or that consists of others. It returns the call's error.
func (e *Engine) Report(call, label string, start time.Time, err error) error {
	if e.Observer == nil {
		return err
	}
	e.Lock()
	defer e.Unlock()
	e.record = Record{Call: call, Label: label, Start: start, Duration: time.Since(start), Awaited: match.Any, Err: err}
	return e.observe(&e.record)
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
	switch cc := c.context; c.state {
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
