package progress

import (
	"github.com/allfold/allfold/coll/internal/fault"
)

const (
	// With more than manyOps open, throughput counts for more than the latency of one.
	manyOps = 32
	// So many steps of short collectives may share a poll. Reading further ahead would only push them out of the cache.
	mostUnpolled = 256
)

// A waiter is a goroutine that waits for an op. They are reused, so waiting allocates nothing.
type waiter struct {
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
		return &waiter{bell: make(chan struct{}, 1)}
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
		e.await(w)
	}
	err := w.err
	w.done, w.owns, w.op, w.own, w.err = false, false, nil, nil, nil
	e.waiters = append(e.waiters, w)
	return w.status, err
}

// await is wait, but provides for the op that w owns if the user's code ends the goroutine meanwhile.
func (e *Engine) await(w *waiter) {
	returned := false
	defer func() {
		if !returned && w.owns {
			e.abandon(w)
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
func (e *Engine) abandon(w *waiter) {
	op, cause := w.op, fault.Interruption(nil)
	if !w.done {
		op.cancel(cause)
		e.await(w)
	}
	var parts []*Op
	if set, ok := op.kind.(*Set); ok { // some may have succeeded, whatever its error
		parts = set.members
	} else if w.err == nil {
		parts = []*Op{op}
	}
	for _, part := range parts {
		if part.consumes() { // nobody will see its result
			part.context.Revoke(fault.At(e.Rank, part.name(), cause))
		}
	}
}

// exitDriver stands in for the returns of a driver whose goroutine the user's code is ending.
func (e *Engine) exitDriver() {
	e.drivers--
	e.leave()
}

// wait advances all of the rank's ops until w is done.
func (e *Engine) wait(w *waiter) {
	// The newest waiter is the likeliest to be done soon. An idle one would go on spinning for it, and have to wake it.
	if e.drivers++; e.spinner != nil && !w.done {
		e.spinner.relieved, e.spinner = true, w
	}
	for !w.done {
		if e.rule.sharesCPU() {
			e.takeTurns(w)
		} else {
			e.spin(w)
		}
		e.stopSpinning(w)
		if w.relieved = false; !w.done {
			e.expected = true
			parkedAt := clock()
			e.park(w)
			e.rule.recordPark(clock() - parkedAt)
		}
	}
	if e.drivers--; e.deferred.Load() {
		e.serveDeferredTick()
	}
	e.leave()
}

// step polls once, and advances one collective. w may be nil.
func (e *Engine) step(w *waiter, effort Effort, idle bool) (moved bool) {
	// A lone collective that can go on does so first, or its next messages would be unexpected.
	// Many that can go on share a poll, and so their messages share a write.
	if e.open > manyOps && e.runnable.First() != nil && !idle && (e.unpolled < manyOps || e.long == 0 && e.unpolled < mostUnpolled) {
		e.unpolled++
	} else if e.open > 1 || w.runnable() == nil {
		moved, e.unpolled = e.Network.Poll(idle), 0
	}
	if len(e.changed) > 0 {
		e.review()
	}
	if e.flags > 0 {
		for op := range e.polled.All {
			if op.context.Flag.Ready() {
				op.kind.(*Collective).makeRunnable()
			}
		}
	}
	if e.unreported.First() != nil {
		e.stopSpinning(w)
		e.reportEnded()
	}
	if w != nil && w.done {
		return true
	}
	// A goroutine's own collective takes turns with the others.
	c := w.runnable()
	if op := e.runnable.First(); op != nil && (c == nil || !e.othersWent) {
		c = op.kind.(*Collective)
	}
	if c == nil {
		return moved
	}
	e.othersWent = c.owner == nil
	e.stopSpinning(w)
	if c.inWork.Remove(); e.flags > 0 || e.runnable.First() != nil {
		effort = Try // another collective may be ready sooner
	}
	if c.advance(effort); c.active && c.state == runnable {
		c.checkContext()
	}
	e.reportEnded()
	return true
}

// stopSpinning lets another waiter poll, as it must while w runs the user's code.
func (e *Engine) stopSpinning(w *waiter) {
	if e.spinner == w {
		e.spinner = nil
	}
}

// drain advances what it can without waiting, though not for ever. Its caller counts among the drivers.
func (e *Engine) drain(w *waiter) (moved bool) {
	const steps = 64
	for i := 0; i < steps && e.step(w, Try, true); i++ {
		if moved = true; w != nil && w.done {
			break
		}
	}
	return moved
}

// pollOnce is for a caller that will not wait, but may well come again.
func (e *Engine) pollOnce() (moved bool) {
	e.drivers++
	moved = e.step(nil, Try, true)
	if e.drivers--; !moved && e.rule.sharesCPU() {
		e.rule.yield(e)
	}
	return moved
}

// runnable returns w's own collective, if that can go on. w may be nil.
func (w *waiter) runnable() *Collective {
	if w != nil && w.own != nil && w.own.state == runnable {
		return w.own
	}
	return nil
}

func (w *waiter) hasWork(e *Engine) bool {
	return w.runnable() != nil || e.runnable.First() != nil || e.unreported.First() != nil
}

func (w *waiter) checkContext() {
	if w.op != nil && !w.done {
		w.op.checkContext()
	}
}

// park returns when w is done, or has a reason to spin again.
func (e *Engine) park(w *waiter) {
	if w.op == nil {
		e.superviseFresh(clock()) // it cannot select on all their contexts
	}
	for alone := true; !w.done && !w.hasWork(e); {
		var ended <-chan struct{}
		if w.op != nil && !w.op.canceled {
			ended = w.op.ctx.Done()
		}
		// While other goroutines make calls they poll, and arming would only cost them wake-ups.
		if e.spinner != nil || !alone && !e.expected {
			e.Attend()
		} else if !e.arm() || w.done || w.hasWork(e) {
			e.drain(w)
			if w.checkContext(); alone {
				return
			}
			continue
		}
		e.schedule(e.patience*3/4, e.patience)
		calls := e.calls
		w.parked = true
		e.parked++
		e.drivers--
		e.Unlock()
		kicked := false
		select {
		case <-w.bell:
		case <-e.kick:
			kicked = true
		case <-ended:
		}
		e.unanswered.Store(false)
		e.Lock()
		w.parked, alone = false, calls == e.calls
		e.parked--
		e.drivers++
		e.armed = e.armed && !kicked
		moved := e.drain(w) // even if w is done: a kick may be for another
		if w.checkContext(); moved && alone {
			return
		}
	}
}
