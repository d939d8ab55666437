package progress

import (
	"runtime"
	"time"

	"github.com/allfold/allfold/kernels/asm"
)

// A waiter spins for about as long as parking and waking would cost, and then parks.

const (
	// spinTime is that cost where a CPU wakes promptly. It counts from when data last moved.
	spinTime = 50 * time.Microsecond
	// A park that ends within shortPark has saved little, and may have waited only for another rank to wake.
	// The waits that follow it spin for longSpinTime. Otherwise ranks would take turns to park while the other wakes.
	shortPark, longSpinTime = time.Millisecond, 300 * time.Microsecond
	// handOffTime is how long a goroutine keeps its thread from a rank that it has woken.
	handOffTime = 5 * time.Microsecond
	// A goroutine that shares its CPU passes its thread on so many times before it parks.
	handOffs = 4
	// Once in idleTime, a poll tells the network that nothing moves.
	idleTime = 3 * time.Microsecond
	// A waiter looks at the clock and at its context once in so many polls.
	pollsPerLook = 32
)

// A spinRule is what a rank knows about how long to spin.
type spinRule struct {
	threads int // GOMAXPROCS, when a waiter last parked. Asking takes the scheduler's lock
	limit   time.Duration
	woken   *Engine // the goroutine rank that this one has kicked last, or nil
}

// wokenNeedsThread reports whether a rank that this one has woken has yet to run. The runtime queues it on the waker's thread.
func (r *spinRule) wokenNeedsThread() bool {
	if r.woken != nil && !r.woken.unanswered.Load() {
		r.woken = nil
	}
	return r.woken != nil
}

// recordPark follows a wait that was parked for so long.
func (r *spinRule) recordPark(parked time.Duration) {
	r.limit = spinTime
	if parked < shortPark {
		r.limit = longSpinTime
	}
}

// sharesCPU reports whether ranks outnumber the CPUs that they may use now.
func (e *Engine) sharesCPU() bool { return e.Oversubscribed || e.Goroutines > e.rule.threads }

// singleThreaded reports whether all goroutines take turns on one thread.
func (e *Engine) singleThreaded() bool { return e.rule.threads == 1 }

// spin returns when w is done, or should park.
func (e *Engine) spin(w *waiter) {
	if e.sharesCPU() {
		e.takeTurns(w)
		return
	}
	var quiet stopwatch
	var nextIdle time.Duration
	idle, handed := false, false
	for {
		for range pollsPerLook {
			if e.step(w, Spin, idle) {
				quiet, nextIdle = stopwatch{}, 0
			} else {
				asm.Pause()
			}
			if w.done {
				return
			}
			idle = false
			e.admitContenders()
		}
		if !e.maySpin(w, quiet.start != 0) {
			return
		}
		elapsed := quiet.after(pollsPerLook)
		if elapsed > e.rule.limit || elapsed > handOffTime && e.rule.wokenNeedsThread() {
			return
		}
		if elapsed >= nextIdle+idleTime {
			idle, nextIdle = true, elapsed
			if e.singleThreaded() && !handed {
				handed = true
				e.yield()
			}
		}
	}
}

// takeTurns is spin for a rank that shares its CPU.
func (e *Engine) takeTurns(w *waiter) {
	most := handOffs
	if e.Process {
		most = 0
	}
	for turns := 0; ; turns++ {
		if e.step(w, Spin, turns > 1) {
			turns = 0
		}
		if w.done {
			return
		}
		e.admitContenders()
		if !e.maySpin(w, turns > 0) || turns > most {
			return
		}
		if !w.hasWork(e) && most > 0 {
			e.yield()
		}
	}
}

// maySpin makes w the spinner, unless it is done or has to leave that to another waiter.
func (e *Engine) maySpin(w *waiter, quiet bool) bool {
	w.checkContext()
	anotherSpins := e.spinner != nil && e.spinner != w
	if w.done || w.relieved && !w.hasWork(e) || quiet && anotherSpins {
		return false
	}
	if e.spinner == nil {
		e.spinner = w
	}
	return true
}

// yield offers the CPU to other ranks.
func (e *Engine) yield() {
	goroutinesWait := !e.Process || e.singleThreaded()
	processesWait := e.Process && e.Oversubscribed
	e.Unlock()
	if goroutinesWait {
		runtime.Gosched()
	}
	if processesWait {
		yieldCPU()
	}
	e.Lock()
}
