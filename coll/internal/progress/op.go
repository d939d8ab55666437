package progress

import (
	"context"
	"slices"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/list"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// ProcNull is a peer with whom nothing is exchanged.
const ProcNull = -2

// A Status describes a message that was received.
type Status struct{ Source, Tag, Len int }

// A kind is what differs between an Exchange, a Collective and a Set. The lock is held.
type kind interface {
	// begin ends in finish, or else in open.
	begin()
	// trouble returns why the op can no longer succeed, or nil.
	trouble() error
	// fail leads to finish, now or soon. It may be called again meanwhile.
	fail(error)
	// cancel is fail for an op whose caller has given up.
	cancel(cause error)
	// inquire asks after the ranks that a long wait depends on. It returns when to
	// do so again, or 0, and how many notices it has sent.
	inquire(now time.Duration) (again time.Duration, notices int)
	// describe fills in what it knows of a run that ends, and reports whether that is a call of the user's.
	describe(r *Record, err error) (shown bool)
}

type (
	opList = list.List[Op]
	opLink = list.Link[Op]
)

// An Op is what all calls have in common. It runs any number of times, one at a time.
type Op struct {
	engine  *Engine
	context *Context // nil for a Set
	kind    kind
	// Label, unless it is empty, is shown in its errors.
	Label string

	active   bool
	isOpen   bool // it did not end within begin
	isLong   bool
	canceled bool
	ctx      context.Context
	status   Status // of the last run that succeeded

	timing     timing
	unreported opLink
	outcome    error // while it is unreported

	running requestState
	ended   *requestState // of its last request that succeeded

	// Who learns of the end:
	owner   *waiter // in Run
	request *Request
	set     *Set
	waiters []*waiter
	done    chan struct{}

	inContext, inSupervisor, inWatcher opLink
	watcher                            *watcher
	due                                time.Duration // for inquire
	round                              uint64        // the last to visit it
}

// busy reports whether op, or a part of it, is running.
func (op *Op) busy() bool {
	return op.active || op.unreported.Listed() || op.context == nil && op.hasBusyMember()
}

func (op *Op) hasBusyMember() bool { return slices.ContainsFunc(op.kind.(*Set).members, (*Op).busy) }

func (op *Op) begin(ctx context.Context) {
	op.active, op.canceled, op.ctx = true, false, ctx
	if op.engine.Observer != nil {
		op.timing.begin()
	}
	op.kind.begin()
}

// open registers an op that has to wait.
func (op *Op) open(bytes int) {
	e := op.engine
	op.isOpen, op.timing.bytes = true, bytes
	e.open++
	if bytes > threshold.Slice {
		op.isLong = true
		e.long++
	}
	e.fresh.Push(&op.inSupervisor, op)
}

// close undoes open.
func (op *Op) close() {
	e := op.engine
	op.isOpen = false
	e.open--
	if e.open == 0 {
		e.drained++
	}
	if op.isLong {
		op.isLong = false
		e.long--
	}
	op.inContext.Remove()
	op.inSupervisor.Remove()
	if op.watcher != nil {
		op.unwatch()
	}
}

// Start begins op, and returns nil if it is running already.
func (op *Op) Start(ctx context.Context) *Request {
	e := op.engine
	e.Lock()
	defer e.Unlock()
	return op.start(ctx)
}

func (op *Op) start(ctx context.Context) *Request {
	if op.busy() {
		return nil
	}
	e := op.engine
	e.calls++
	r := e.requests.newRequest()
	op.request = r
	op.begin(ctx)
	if op.active {
		op.markRunning(r)
		if c, ok := op.kind.(*Collective); ok && c.state == runnable {
			c.advance(Post)
		} else if op.context == nil {
			e.Network.Poll(false) // the set's deferred sends leave together
		}
		e.Attend()
	}
	if e.Observer != nil {
		e.reportAsCaller()
	}
	return r
}

func (op *Op) markRunning(r *Request) {
	if op.running.op == nil { // others read it without the lock
		op.running.op = op
	}
	r.state.Store(&op.running)
}

// Run begins op and waits for it. ran is false if it is running already.
func (op *Op) Run(ctx context.Context) (ran bool, err error) {
	e := op.engine
	e.Lock()
	defer e.Unlock()
	if op.busy() {
		return false, nil
	}
	_, err = op.run(ctx)
	return true, err
}

func (op *Op) run(ctx context.Context) (Status, error) {
	w := op.own()
	op.begin(ctx)
	return op.engine.collect(w)
}

// own makes the calling goroutine the one that gets op's result.
func (op *Op) own() *waiter {
	w := op.engine.newWaiter()
	op.owner, w.op, w.owns = w, op, true
	w.own, _ = op.kind.(*Collective)
	return w
}

// Status describes the message of the last run that succeeded.
func (op *Op) Status() Status {
	op.engine.Lock()
	defer op.engine.Unlock()
	return op.status
}

func (op *Op) failIfHopeless() {
	if op.active {
		if err := op.kind.trouble(); err != nil {
			op.kind.fail(err)
		}
	}
}

// checkContext cancels op if its context has ended.
func (op *Op) checkContext() {
	if op.active && !op.canceled && op.ctx.Err() != nil {
		op.cancel(fault.Ended(op.ctx))
	}
}

func (op *Op) cancel(cause error) {
	if op.active && !op.canceled {
		op.canceled = true
		op.kind.cancel(cause)
	}
}

// finishWith is finish with a fault, which may be nil.
func (op *Op) finishWith(f *fault.Fault) {
	if f == nil {
		op.finish(nil)
		return
	}
	if c := op.context; c != nil && c.Revoked() != nil {
		c.failureReported = true
	}
	f = op.context.NameClosure(f, op.name())
	op.finish(op.engine.Export(f.Labelled(op.Label)))
}

// name is that of the user's call. op is no Set.
func (op *Op) name() string {
	if x, ok := op.kind.(*Exchange); ok {
		return x.Name
	}
	return op.kind.(*Collective).task.String()
}

// finish ends op. Those that wait for it learn of that after the Observer.
func (op *Op) finish(err error) {
	e := op.engine
	op.active = false
	if op.isOpen {
		op.close()
	}
	if e.Observer == nil {
		op.deliver(err)
		return
	}
	op.timing.endWait()
	op.outcome = err
	e.unreported.Push(&op.unreported, op)
	if op.owner != nil {
		op.owner.wake()
	}
}

// deliver gives the result of op to those that wait for it, and wakes no others.
func (op *Op) deliver(err error) {
	op.ctx = nil
	var status Status
	if err == nil {
		status = op.status
	}
	switch {
	case op.owner != nil:
		op.owner.status, op.owner.err = status, err
		op.owner.finish()
		op.owner = nil
	case op.set != nil:
		s := op.set
		op.set = nil
		s.memberEnded(op, err)
	default:
		op.finishRequest(status, err)
	}
}

func (op *Op) finishRequest(status Status, err error) {
	requests, state := &op.engine.requests, op.ended
	if state == nil || state.status != status || err != nil {
		state = requests.newState(op.engine, status, err)
		if err == nil {
			op.ended = state
		}
	}
	requests.countEnd(state)
	op.request.state.Store(state)
	op.request = nil
	for i, w := range op.waiters {
		w.finish()
		op.waiters[i] = nil
	}
	op.waiters = op.waiters[:0]
	if op.done != nil {
		close(op.done)
		op.done = nil
		op.engine.poller.listeners--
	}
}
