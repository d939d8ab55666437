package progress

import (
	"sync/atomic"
	"time"

	"github.com/allfold/allfold/kernels/asm"
)

// The background goroutine exists only while it has work. A timer starts it, or
// a Kick from an armed network.
//
// An armed network makes a sender pay for a wake-up, so a rank that makes calls
// is not armed: they poll, and the timer covers the gaps between them. Once a tick
// finds that the calls have stopped, it arms the network, and the ticks stop too.
// A process that is only between calls lets armingDelay pass first.

const (
	// firstTick is how soon a request that nobody waits for is taken over. Ticks that find the rank busy slow down to busyTick.
	firstTick, busyTick = time.Millisecond, 4 * time.Millisecond
	// idleTick drains the inbox of a process that has no request open.
	idleTick = 16 * time.Millisecond
	// Such a process arms its network only after so long without a call. Between two phases of a program, the
	// threads that a needless Kick wakes can displace the ranks from their CPUs for over a millisecond.
	armingDelay = 8 * idleTick
	// Long data moves only while both ranks poll. With one thread each, and a computing
	// goroutine on it, that takes waiting for the runtime to preempt the other rank's.
	preemptionSpinTime = 30 * time.Millisecond
)

type background struct {
	kick       chan struct{} // to any parked waiter
	kicks      atomic.Int32  // that the goroutine has yet to answer
	fired      atomic.Bool
	unanswered atomic.Bool // whom KickPeer has woken has yet to run
	deferred   atomic.Bool // the last tick has left its work to a caller
	run        func()      // runBackground; a method value would allocate at each start

	timer     *time.Timer
	tick      time.Duration // what the timer was set to; 0 if it is not running
	tickCalls uint64        // Engine.calls at the last tick
	quiet     time.Duration // how long the ticks have found no calls
	attended  bool          // Attend was called since the last tick
	armed     bool
	expected  bool // somebody has just begun to wait without polling
	stopped   bool
}

// Kick has somebody poll. It needs no lock.
func (e *Engine) Kick() {
	select {
	case e.kick <- struct{}{}:
	default:
		if e.kicks.Add(1) == 1 {
			go e.run()
		}
	}
}

// KickPeer is Kick for another rank of this process. e's lock is held.
func (e *Engine) KickPeer(peer *Engine) {
	e.rule.woken = &peer.unanswered
	peer.unanswered.Store(true)
	peer.Kick()
}

// Attend makes sure that somebody polls soon. The lock is held.
func (e *Engine) Attend() {
	if e.attended = true; e.tick == 0 || e.tick > busyTick { // with a call of schedule it would not be inlined
		e.setTimer(firstTick)
	}
}

// schedule sets the timer, unless it is set to atMost or less.
func (e *Engine) schedule(after, atMost time.Duration) {
	if e.tick == 0 || e.tick > atMost {
		e.setTimer(after)
	}
}

func (e *Engine) setTimer(after time.Duration) {
	switch e.tick = after; {
	case e.stopped:
	case e.timer == nil:
		e.timer = time.AfterFunc(time.Hour, e.onTick) // which must find it assigned
		fallthrough
	default:
		e.timer.Reset(after)
	}
}

// onTick leaves its work to a caller that has the lock, unless that has not helped last time. Waiting for
// the lock would cost the caller a wake-up at each Unlock, until the mutex sees a millisecond of starvation.
func (e *Engine) onTick() {
	if e.mu.TryLock() {
		e.mu.Unlock()
	} else if !e.deferred.Swap(true) {
		e.timer.Reset(busyTick)
		return
	}
	e.deferred.Store(false)
	if e.fired.Store(true); e.kicks.Add(1) == 1 {
		e.run()
	}
}

// serveDeferredTick is for a caller whose call has ended.
func (e *Engine) serveDeferredTick() {
	e.deferred.Store(false)
	e.superviseAll(clock())
	e.pollOnce()
}

// arm asks for a Kick at the next event. It returns false if there is work now.
func (e *Engine) arm() bool {
	for op := range e.polled.All {
		op.kind.(*Collective).sleep()
	}
	e.armed = e.Network.Arm()
	return e.armed && len(e.changed) == 0 && e.runnable.First() == nil && e.unreported.First() == nil
}

// leave provides for the ops and the inbox, when a caller has stopped polling.
func (e *Engine) leave() {
	if e.expected && e.parked+e.listeners > 0 && e.spinner == nil && !e.arm() {
		e.Kick()
	}
	if e.open > 0 {
		e.Attend()
	} else if e.tick == 0 && e.Process && !e.armed {
		e.setTimer(idleTick)
	}
}

// Begin starts a process's background progress, once it has its Network.
func (e *Engine) Begin() {
	e.Lock()
	defer e.Unlock()
	e.Attend()
}

// Stop ends background progress.
func (e *Engine) Stop() {
	e.Lock()
	e.dropWatcher(e.idleWatcher)
	if e.stopped = true; e.timer != nil {
		e.timer.Stop()
	}
	e.detector.Stop()
	e.Unlock()
	Until(func() bool { return e.kicks.Load() == 0 })
}

func (e *Engine) runBackground() {
	kicks := e.kicks.Load()
	defer func() {
		if kicks != 0 { // the user's code has ended the goroutine
			e.Unlock()
			go e.run()
		}
	}()
	for ; kicks != 0; kicks = e.kicks.Add(-kicks) {
		e.unanswered.Store(false)
		e.Lock()
		if !e.stopped {
			e.drivers++
			e.serve(e.fired.Swap(false))
			e.drivers--
		}
		e.Unlock()
	}
}

func (e *Engine) serve(ticked bool) {
	period, busy, attended := e.tick, e.calls != e.tickCalls, e.attended
	if ticked {
		e.tick, e.tickCalls, e.attended, e.expected = 0, e.calls, false, e.expected && !busy
		if e.quiet += period; busy {
			e.quiet = 0
		}
	}
	for e.armed = false; ; {
		e.work(busy && !e.expected)
		callerPolls := e.spinner != nil || e.drivers > 1 || busy && !e.expected && e.parked == 0
		if callerPolls || e.stopped || ticked && e.betweenCalls() || e.arm() {
			break
		}
	}
	switch {
	case !e.armed && e.Oversubscribed && e.drivers > 1 && e.open > 0: // that caller attends to them when it parks or returns
		e.schedule(e.patience, e.patience)
	case !e.armed && (attended || e.open > 0):
		e.schedule(min(max(2*period, firstTick), busyTick), busyTick)
	case !e.armed && e.Process:
		e.schedule(idleTick, idleTick)
	case e.open > 0:
		after := max(e.nextRound-clock(), firstTick)
		e.schedule(after, after)
	}
}

// betweenCalls reports whether a process has nothing under way, and is likely to make another call soon.
// Where ranks share CPUs, their ticks would cost more than the wake-up.
func (e *Engine) betweenCalls() bool {
	return e.Process && !e.Oversubscribed && e.open == 0 && !e.attended && e.quiet < armingDelay
}

// work polls until nothing has moved for a while, or a caller takes over. If one is due soon and no
// long data is on the way, it does not linger: that would take a core from a rank that computes.
func (e *Engine) work(callerDue bool) {
	calls := e.calls
	var quiet stopwatch
	var linger time.Duration
	for {
		e.superviseAll(clock())
		moved := e.step(nil, Spin, true)
		if e.drivers > 1 || e.calls != calls || e.stopped {
			return
		}
		if moved {
			quiet, linger = stopwatch{}, e.lingerTime(callerDue)
		} else if linger == 0 || quiet.after(1) >= linger {
			return
		}
		asm.Pause()
		e.admitContenders()
	}
}

// lingerTime returns how long the background goroutine polls after data has moved.
func (e *Engine) lingerTime(callerDue bool) time.Duration {
	switch {
	case e.rule.sharesCPU(), callerDue && e.long == 0:
		return 0
	case e.rule.singleThreaded() && e.long > 0:
		return preemptionSpinTime
	}
	return spinTime
}
