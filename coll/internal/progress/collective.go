package progress

import (
	"context"
	"slices"
	"time"

	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
)

// An Effort says how far a Task may go.
type Effort uint8

// The efforts.
const (
	Post Effort = iota // offer this rank's data, and do no work but what others would wait for
	Try                // work, but do not spin
	Spin               // work, and spin briefly for a flag
)

// A Pause is returned by a Task that has more to do.
type Pause uint8

// The pauses.
const (
	Preempted   Pause = iota // it could go on at once
	OnFlag                   // it waits for its context's Flag, or else a lane of the Batch
	OnTransfers              // it waits for a lane of its context's Batch
)

func (Pause) Error() string { return "the collective has paused" }

// A Task is the work of a collective. One goroutine at a time calls its methods.
type Task interface {
	// Begin gives it its number on its communicator.
	Begin(seq uint64)
	// Advance returns nil once it has ended. The lock is not held.
	Advance(Effort) error
	// Abort follows an error, and returns once nobody touches its buffers. The lock is not held.
	Abort()
	// End is the last call of a run, before the next collective may enter.
	End()
	// Bytes says about how long its data is.
	Bytes() int
	// Describe names a run that ends, and reports whether an observer should see it.
	Describe(err error) (call, algorithm string, shown bool)
	// String says what call it is.
	String() string
}

// A Flag is a counter in shared memory that another member will advance.
type Flag interface {
	Ready() bool
	// Member returns that member, or -1 if the flag has become ready.
	Member() int
	// Sleep asks that member for a Context.WakeMember when it does, or no longer.
	Sleep(bool)
}

// mostPolled bounds the flags that one poll reads. Further collectives sleep.
const mostPolled = 8

type collectiveState uint8

const (
	queued collectiveState = iota
	runnable
	advancing
	polling
	asleep
	onTransfers
	failing
)

// A Collective is the Op of a Task.
type Collective struct {
	Op
	task            Task
	state           collectiveState
	seq             uint64
	cause           error // of a cancellation that came while it was advancing
	interval        time.Duration
	inQueue, inWork opLink
}

// InitCollective prepares op for runs on c.
func (c *Context) InitCollective(op *Collective, task Task) {
	op.engine, op.context, op.kind, op.task = c.engine, c, op, task
}

// turn is the Task of a blocking call that only waits for those before it.
type turn string

func (turn) Begin(uint64)                             {}
func (turn) Advance(Effort) error                     { return nil }
func (turn) End()                                     {}
func (turn) Abort()                                   {}
func (turn) Bytes() int                               { return 0 }
func (turn) Describe(error) (_, _ string, shown bool) { return "", "", false }
func (t turn) String() string                         { return string(t) }

// AwaitTurn waits for the collectives that have been started. The wait counts as one more.
func (c *Context) AwaitTurn(ctx context.Context, name string) error {
	var op Collective
	c.InitCollective(&op, turn(name))
	_, err := op.Run(ctx)
	return err
}

// Continue takes over a task that its caller has entered and advanced, with that
// outcome, and waits for it. It calls Exit.
func (c *Collective) Continue(ctx context.Context, seq uint64, outcome error) error {
	e := c.engine
	e.Lock()
	defer e.Unlock()
	w := c.own()
	c.active, c.canceled, c.ctx, c.seq, c.interval, c.context.current = true, false, ctx, seq, e.patience, c
	c.open(c.task.Bytes())
	c.pause(outcome)
	_, err := e.collect(w)
	return err
}

func (c *Collective) begin() {
	cc := c.context
	cc.Queued.Add(1)
	c.state, c.seq, c.interval = queued, cc.Started(), cc.engine.patience
	cc.queue.Push(&c.inQueue, &c.Op)
	c.open(c.task.Bytes())
	cc.admit()
}

// admit lets the first queued collective enter, if none is running.
func (cc *Context) admit() {
	for op := cc.queue.First(); op != nil; op = cc.queue.First() {
		c := op.kind.(*Collective)
		if c.state != queued {
			return
		}
		f := cc.Revoked()
		if _, isTurn := c.task.(turn); !isTurn && f == nil {
			c.seq = cc.Enter()
			if c.seq != 0 {
				cc.current = c
				c.task.Begin(c.seq)
				if !c.inSupervisor.Listed() {
					cc.engine.fresh.Push(&c.inSupervisor, op)
				}
				c.makeRunnable()
				return
			}
			f = fault.At(cc.engine.Rank, c.task.String(), cc.Refusal())
			cc.Revoke(f)
		}
		c.retire(f)
	}
}

// retire finishes c without starting the next queued collective.
func (c *Collective) retire(f *fault.Fault) {
	cc := c.context
	if cc.current == c {
		cc.current = nil
		c.task.End()
		cc.Exit()
	}
	if c.inQueue.Listed() {
		c.inQueue.Remove()
		cc.Queued.Add(-1)
	}
	c.state, c.cause = queued, nil
	c.finishWith(f)
}

// Up to mostInStreak collectives that were queued one behind another go ahead of those of other
// communicators, since their own is in the cache. With 10,000 communicators that nearly halves the time.
const mostInStreak = 16

// end finishes c, and starts the next queued collective.
func (c *Collective) end(f *fault.Fault) {
	cc := c.context
	c.retire(f)
	if cc.queue.First() == nil {
		cc.streak = 0
	} else {
		cc.streak = (cc.streak + 1) % mostInStreak
	}
	cc.admit()
}

// stopWaiting takes c off the engine's lists.
func (c *Collective) stopWaiting() {
	c.inWork.Remove()
	switch c.state {
	case polling:
		c.engine.collectives.flags--
	case asleep:
		c.context.Flag.Sleep(false)
	}
}

// makeRunnable leaves a blocking call to its own goroutine.
func (c *Collective) makeRunnable() {
	c.stopWaiting()
	c.timing.endWait()
	c.state = runnable
	switch {
	case c.owner != nil:
		c.owner.wake()
	case c.context.streak > 0 && !c.isLong:
		c.engine.collectives.runnable.PushFront(&c.inWork, &c.Op)
	default:
		c.engine.collectives.runnable.Push(&c.inWork, &c.Op)
	}
}

func (c *Collective) sleep() {
	c.stopWaiting()
	c.state = asleep
	c.context.Flag.Sleep(true)
	if c.context.Flag.Ready() {
		c.makeRunnable()
	}
}

// Wake makes a context's collective look at its flag again. The lock is held.
func (e *Engine) Wake(context uint64) {
	if cc := e.contexts.find(context); cc != nil && cc.current != nil && cc.current.state == asleep {
		cc.current.makeRunnable()
	}
}

// WakeMember answers a member's Flag.Sleep.
func (c *Context) WakeMember(member int) {
	c.engine.Lock()
	c.engine.Network.Wake(c.Members()[member])
	c.engine.Unlock()
}

// advance runs a runnable collective until it pauses or ends. It lets go of the lock meanwhile.
func (c *Collective) advance(effort Effort) {
	c.inWork.Remove()
	c.state = advancing
	c.engine.Unlock()
	outcome := c.work(effort)
	c.engine.Lock()
	c.pause(outcome)
}

func (c *Collective) work(effort Effort) (outcome error) {
	returned := false
	defer func() {
		if returned {
			return
		}
		recovered := recover()
		outcome = fault.Interruption(recovered)
		if recovered == nil { // the goroutine is exiting
			c.task.Abort()
			e := c.engine
			e.Lock()
			c.context.Batch.reset()
			c.end(c.context.Revoke(fault.At(e.Rank, c.task.String(), outcome)))
			e.poller.exitDriver()
		}
	}()
	outcome = c.task.Advance(effort)
	returned = true
	return outcome
}

// pause takes the outcome of Advance.
func (c *Collective) pause(outcome error) {
	e, cc := c.engine, c.context
	c.state = advancing
	switch why, paused := outcome.(Pause); {
	case outcome == nil:
		c.end(nil)
		return
	case !paused:
		c.fail(outcome)
		return
	case why == Preempted, cc.Batch.ready():
		c.makeRunnable()
	case why == OnTransfers:
		c.state = onTransfers
	case e.collectives.flags < mostPolled:
		c.state = polling
		e.collectives.flags++
		e.collectives.polled.Push(&c.inWork, &c.Op)
	default:
		c.sleep()
	}
	if e.Observer != nil {
		c.timeWait()
	}
	if c.cause != nil {
		c.cancel(c.cause)
	} else if cc.MayBeStuck() || cc.Batch.mismatch() != nil {
		c.failIfHopeless()
	}
}

// awaited returns the members that c cannot go on without.
func (c *Collective) awaited() []int {
	cc := c.context
	if !c.isWaiting() || c.state != onTransfers && cc.Flag.Ready() {
		return nil
	}
	members := cc.Batch.awaited(nil)
	if c.state != onTransfers {
		member := cc.Flag.Member()
		if member < 0 {
			return nil
		}
		members = append(members, member)
	}
	slices.Sort(members)
	return slices.Compact(members)
}

func (c *Collective) isWaiting() bool {
	return c.state == polling || c.state == asleep || c.state == onTransfers
}

// trouble lets a collective go on for as long as it can: the others may have finished it.
func (c *Collective) trouble() error {
	cc, members := c.context, c.awaited()
	if members == nil {
		return nil
	}
	if f := cc.Revoked(); f != nil {
		return f
	}
	if m := cc.Batch.mismatch(); m != nil {
		return m
	}
	if m := cc.Batch.unsent(); m != nil {
		return m
	}
	if f := cc.Stuck(members); f != nil {
		return f
	}
	return nil
}

func (c *Collective) cancel(cause error) {
	if c.state == advancing {
		c.cause = cause
		return
	}
	var ranks []int
	for _, member := range c.awaited() {
		ranks = append(ranks, c.context.rankOf(member))
	}
	c.fail(&failure.GaveUp{Cause: cause, Awaited: ranks})
}

// fail revokes the communicator. Finding out whom to blame takes a while, and so a goroutine.
func (c *Collective) fail(err error) {
	cc := c.context
	if c.state == failing {
		return
	}
	entered := cc.current == c
	c.stopWaiting()
	c.state = failing
	if entered {
		cc.Batch.reset()
	}
	go func() {
		if entered {
			c.task.Abort()
		}
		f := cc.Fail(c.task.String(), c.seq, err)
		c.engine.Lock()
		c.end(f)
		c.engine.Unlock()
	}()
}

func (c *Collective) inquire(now time.Duration) (again time.Duration, notices int) {
	if c.state == queued { // admit brings it back
		return 0, 0
	}
	cc, members := c.context, c.awaited()
	if members != nil {
		cc.Reveal()
	} else if c.state == asleep { // the member may have died between advancing its flag and waking c
		c.makeRunnable()
	}
	for _, member := range members {
		notices += cc.Inquiries.Ask(member)
	}
	c.interval = min(2*c.interval, failure.LongestInquiry)
	return now + c.interval, notices
}
