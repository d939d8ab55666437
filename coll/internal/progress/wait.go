package progress

import "github.com/allfold/allfold/coll/internal/fault"

// A waiter is a goroutine that waits for an op. They are reused, so waiting allocates nothing.
type waiter struct {
	engine   *Engine
	done     bool
	parked   bool
	owns     bool // op is its goroutine's blocking call, and no request
	relieved bool // as the spinner
	bell     chan struct{}
	op       *Op         // nil if it waits for any of several
	own      *Collective // that only this waiter advances
	status   Status
	err      error
}

func (e *Engine) newWaiter() *waiter {
	last := len(e.waiters) - 1
	if last < 0 {
		return &waiter{engine: e, bell: make(chan struct{}, 1)}
	}
	w := e.waiters[last]
	e.waiters = e.waiters[:last]
	return w
}

func (w *waiter) wake() {
	if w.parked {
		signal(w.bell)
	}
}

func (w *waiter) finish() {
	w.done = true
	w.wake()
}

// collect waits, and returns the result of the op that w owns.
func (e *Engine) collect(w *waiter) (Status, error) {
	e.calls++
	if !w.done {
		w.await()
	}
	err := w.err
	w.done, w.owns, w.op, w.own, w.err = false, false, nil, nil, nil
	e.waiters = append(e.waiters, w)
	return w.status, err
}

// await waits, and abandons the op that w owns if the user's code ends the goroutine meanwhile.
func (w *waiter) await() {
	e := w.engine
	returned := false
	defer func() {
		if !returned && w.owns {
			w.abandon()
		}
	}()
	if e.Observer != nil {
		e.reportAsCaller()
	}
	if !w.done {
		e.wait(w)
	}
	returned = true
}

// abandon ends the blocking call of a goroutine that is exiting. It waits, since the op has the caller's buffers.
func (w *waiter) abandon() {
	op, cause := w.op, fault.Interruption(nil)
	if !w.done {
		op.cancel(cause)
		w.await()
	}
	var parts []*Op
	if set, ok := op.kind.(*Set); ok { // some may have succeeded, whatever its error
		parts = set.members
	} else if w.err == nil {
		parts = []*Op{op}
	}
	for _, part := range parts {
		if part.consumes() { // nobody will see its result
			part.context.Revoke(fault.At(w.engine.Rank, part.name(), cause))
		}
	}
}

// wait advances all of the rank's ops until w is done.
func (e *Engine) wait(w *waiter) {
	p := &e.poller
	p.drivers++
	// The newest waiter is the likeliest to be done soon. An idle one would go on spinning for it, and have to wake it.
	if p.spinner != nil && !w.done {
		p.spinner.relieved = true
		p.spinner = w
	}
	for !w.done {
		if e.rule.sharesCPU() {
			w.takeTurns()
		} else {
			w.spin()
		}
		p.stopSpinning(w)
		w.relieved = false
		if !w.done {
			parkedAt := clock()
			w.park()
			e.rule.recordPark(clock() - parkedAt)
		}
	}
	p.drivers--
	if p.ticker.isDeferred() {
		p.serveDeferredTick()
	}
	p.leave()
}

// runnable returns w's own collective, if that can go on. w may be nil.
func (w *waiter) runnable() *Collective {
	if w != nil && w.own != nil && w.own.state == runnable {
		return w.own
	}
	return nil
}

func (w *waiter) hasWork() bool { return w.runnable() != nil || w.engine.hasSharedWork() }

func (w *waiter) checkContext() {
	if w.op != nil && !w.done {
		w.op.checkContext()
	}
}

// park returns when w is done, or has a reason to spin again.
func (w *waiter) park() {
	e, p := w.engine, &w.engine.poller
	p.expectSleeper()
	if w.op == nil {
		e.superviseFresh(clock()) // it cannot select on all their contexts
	}
	for alone := true; !w.done && !w.hasWork(); {
		// While other goroutines make calls they poll, and arming would only cost them wake-ups.
		othersPoll := p.spinner != nil || !alone && p.duty != sleeperWaits
		if othersPoll {
			e.Attend()
		} else if !p.arm() || w.done || w.hasWork() {
			e.drain(w)
			w.checkContext()
			if alone {
				return
			}
			continue
		}
		calls := e.calls
		w.sleep()
		alone = calls == e.calls
		moved := e.drain(w) // even if w is done: a kick may be for another
		w.checkContext()
		if moved && alone {
			return
		}
	}
}

// sleep blocks until w is woken, the rank is kicked, or the context of w's op ends.
func (w *waiter) sleep() {
	e, p := w.engine, &w.engine.poller
	var ended <-chan struct{}
	if w.op != nil && !w.op.canceled {
		ended = w.op.ctx.Done()
	}
	p.ticker.schedule(e.patience*3/4, e.patience)
	w.parked = true
	p.parked++
	p.drivers--
	p.sleep(w.bell, ended, nil)
	w.parked = false
	p.parked--
	p.drivers++
}
