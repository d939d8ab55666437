package progress

import (
	"sync/atomic"
	"time"
)

const (
	// firstTick is how soon a request that nobody waits for is taken over. Ticks that find the rank busy slow down to busyTick.
	firstTick, busyTick = time.Millisecond, 4 * time.Millisecond
	// idleTick drains the inbox of a process that has no request open.
	idleTick = 16 * time.Millisecond
)

// What has become of the last tick.
const (
	tickServed   uint32 = iota
	tickFired           // the background goroutine will serve it
	tickDeferred        // a caller had the lock, and will serve it when its call ends
)

// A ticker is the timer that covers the gaps between a rank's calls.
type ticker struct {
	timer   *time.Timer
	onTick  func() // nil once it has stopped
	outcome atomic.Uint32

	period    time.Duration // what the timer was set to; 0 if it is not running
	requested bool          // somebody has asked for a poll since the last tick
	calls     uint64        // Engine.calls at the last tick
	quiet     time.Duration // how long the ticks have found no calls
}

// request makes sure of a tick soon.
func (t *ticker) request() {
	t.requested = true
	if t.period == 0 || t.period > busyTick { // with a call of schedule it would not be inlined
		t.set(firstTick)
	}
}

// schedule sets the timer, unless it is set to atMost or less.
func (t *ticker) schedule(after, atMost time.Duration) {
	if t.period == 0 || t.period > atMost {
		t.set(after)
	}
}

func (t *ticker) set(after time.Duration) {
	t.period = after
	if t.onTick == nil {
		return
	}
	if t.timer == nil {
		t.timer = time.AfterFunc(time.Hour, t.onTick) // which must find it assigned
	}
	t.timer.Reset(after)
}

func (t *ticker) stop() {
	t.onTick = nil
	if t.timer != nil {
		t.timer.Stop()
	}
}

// count records a tick, by which the rank has made so many calls.
func (t *ticker) count(calls uint64) {
	t.quiet += t.period
	if calls != t.calls {
		t.quiet = 0
	}
	t.period, t.calls, t.requested = 0, calls, false
}

func (t *ticker) isDeferred() bool { return t.outcome.Load() == tickDeferred }
