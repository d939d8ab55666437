package progress

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/allfold/allfold/kernels/asm"
)

// The rule for waiting: spin for about as long as parking and waking would cost, and then park.
// A rank that shares its CPU with other ranks does not spin. It hands the CPU on a few times, and parks.

const (
	// spinTime is the cost of parking where a CPU wakes promptly. A spin counts from when data last moved.
	spinTime = 50 * time.Microsecond
	// A park that ends within shortPark has saved little, and may have waited only for another rank to wake. Until
	// a longer one, waits spin for longSpinTime. Otherwise ranks would take turns to park while the other wakes.
	shortPark, longSpinTime = time.Millisecond, 300 * time.Microsecond
	// handOffTime is how long a waiter keeps its CPU from a rank that may be queued behind it.
	handOffTime = 5 * time.Microsecond
	// A rank that shares its CPU hands it on so many times before it parks. A process
	// does so more often, since its yield takes no lock of the runtime's, and its wake-up takes several threads.
	goroutineHandOffs, processHandOffs = 4, 32
	// A yield that lasts over slowYield has given a time slice to something that computes.
	// The rank then does without yields for yieldBackoff times as long, which bounds what they cost it.
	slowYield, yieldBackoff, longestBackoff = time.Millisecond, 16, 100 * time.Millisecond
	// Once in idleTime, a poll tells the network that nothing moves.
	idleTime = 3 * time.Microsecond
	// A waiter looks at the clock and at its context once in so many polls.
	pollsPerLook = 32
)

// A spinRule says how long one rank's waiters spin, and to whom they yield.
type spinRule struct {
	process        bool
	oversubscribed bool
	goroutines     int // ranks that share the threads
	threads        int // GOMAXPROCS when a waiter last parked; asking takes the scheduler's lock

	limit      time.Duration // spinTime or longSpinTime
	yieldsFrom time.Duration // the end of the backoff after a slow yield, or 0
	woken      *atomic.Bool  // true until the goroutine rank that this one kicked last has run; may be nil
}

func newSpinRule(c Config) spinRule {
	return spinRule{process: c.Process, oversubscribed: c.Oversubscribed, goroutines: c.Goroutines, threads: runtime.GOMAXPROCS(0), limit: spinTime}
}

// sharesCPU reports whether ranks outnumber the CPUs that they may use now.
func (r *spinRule) sharesCPU() bool { return r.oversubscribed || r.goroutines > r.threads }

// singleThreaded reports whether all goroutines take turns on one thread.
func (r *spinRule) singleThreaded() bool { return r.threads == 1 }

// isSpent reports whether a waiter should park, after nothing has moved for so long.
func (r *spinRule) isSpent(quiet time.Duration) bool {
	switch {
	case quiet <= handOffTime:
		return false
	case r.woken != nil && r.woken.Load(): // the runtime has queued that rank on this very thread
		return true
	}
	r.woken = nil
	return quiet > r.limit || quiet > spinTime && !r.mayYield()
}

// recordPark follows a wait that was parked for so long.
func (r *spinRule) recordPark(parked time.Duration) {
	r.limit = spinTime
	if parked < shortPark {
		r.limit = longSpinTime
	}
	if !r.oversubscribed {
		r.threads = runtime.GOMAXPROCS(0)
	}
}

// mayYield reports whether the rank may offer its CPU to the kernel.
func (r *spinRule) mayYield() bool {
	if r.yieldsFrom != 0 && clock() >= r.yieldsFrom {
		r.yieldsFrom = 0
	}
	return r.yieldsFrom == 0
}

// handOffs returns how often a rank that shares its CPU yields before it parks.
func (r *spinRule) handOffs() int {
	switch {
	case !r.process:
		return goroutineHandOffs
	case r.mayYield():
		return processHandOffs
	}
	return 0
}

// yield offers the CPU to whatever may be queued behind this rank. It lets go of the lock meanwhile.
func (r *spinRule) yield(lock sync.Locker) {
	takesTurns := !r.process && r.sharesCPU()
	if takesTurns || r.singleThreaded() {
		lock.Unlock()
		runtime.Gosched()
		lock.Lock()
	}
	if takesTurns || !r.mayYield() {
		return
	}
	lock.Unlock()
	start := clock()
	yieldCPU()
	took := clock() - start
	lock.Lock()
	if took > slowYield {
		r.yieldsFrom = start + took + min(yieldBackoff*took, longestBackoff)
	}
}

// spin polls until w is done, or should park. It yields at doubling intervals, so half a dozen
// times at most: the kernel may have woken the awaited rank on this CPU, although another is idle.
func (e *Engine) spin(w *waiter) {
	var watch stopwatch
	idle, idleAt, yieldAt := false, idleTime, handOffTime
	for {
		moved := false
		for range pollsPerLook {
			if e.step(w, Spin, idle) {
				moved = true
			} else if !w.done {
				asm.Pause()
			}
			if w.done {
				return
			}
			idle = false
			e.admitContenders()
		}
		if moved {
			watch, idleAt, yieldAt = stopwatch{}, idleTime, handOffTime
		}
		if !e.maySpin(w, watch.started()) {
			return
		}
		quiet := watch.after(pollsPerLook)
		if e.rule.isSpent(quiet) {
			return
		}
		if quiet >= idleAt {
			idle, idleAt = true, quiet+idleTime
		}
		if quiet >= yieldAt {
			yieldAt = 2 * quiet
			e.rule.yield(e)
		}
	}
}

// takeTurns is spin for a rank that shares its CPU.
func (e *Engine) takeTurns(w *waiter) {
	for turns := 0; ; turns++ {
		if e.step(w, Spin, turns > 2) {
			turns = 0
		}
		if w.done {
			return
		}
		e.admitContenders()
		if !e.maySpin(w, turns > 0) {
			return
		}
		if w.hasWork(e) {
			continue
		}
		if turns >= e.rule.handOffs() {
			return
		}
		e.rule.yield(e)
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
