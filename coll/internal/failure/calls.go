package failure

import (
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/call"
)

// The parts of callLog.calls.
const (
	running = 1 << iota
	closing
	oneCall // the rest counts the collectives that have ended; 62 bits never wrap
)

// A callLog counts a member's collectives, and remembers the last. None of its methods needs the lock.
type callLog struct {
	calls atomic.Uint64
	// Queued counts the collective requests that have not ended.
	Queued  atomic.Int64
	history history
}

// A callState is how far a member has come.
type callState struct {
	started uint64
	waiting bool // in a collective
}

// Enter claims the communicator for a collective and returns its number, or 0 if it is busy or closed. Exit must follow.
func (l *callLog) Enter() (seq uint64) {
	calls := l.calls.Load() &^ (running | closing)
	if l.calls.CompareAndSwap(calls, calls|running) {
		return calls/oneCall + 1
	}
	return 0
}

// Exit ends the collective that Enter began.
func (l *callLog) Exit() { l.calls.Add(oneCall - running) }

// Back undoes Enter, for a caller that has made no collective.
func (l *callLog) Back() { l.calls.And(^uint64(running)) }

// Running reports whether a collective has entered.
func (l *callLog) Running() bool { return l.calls.Load()&running != 0 }

// Started returns how many collectives have been started.
func (l *callLog) Started() uint64 {
	calls := l.calls.Load()
	return calls/oneCall + max(calls&running, uint64(l.Queued.Load()))
}

func (l *callLog) ended() uint64 { return l.calls.Load() / oneCall }

func (l *callLog) isClosing() bool { return l.calls.Load()&closing != 0 }

func (l *callLog) callState() callState {
	return callState{l.Started(), l.Running() || l.Queued.Load() > 0}
}

// Record notes the running call, once its signature is complete.
func (l *callLog) Record(job *call.Job) {
	if job.Digest+job.Counts != l.history.recorded {
		l.history.beginStreak(job)
	}
}

// Skip takes the place of Record for a running call that fails before it begins, on a revoked communicator.
// Its signature would prove nothing: this rank may have given up an earlier call without counting it.
func (l *callLog) Skip(seq uint64) {
	if l.history.recorded != 0 {
		l.history.beginStreak(&call.Job{Seq: seq})
	}
}

// Reveal makes reports include the running call, which must have been recorded. It returns that call.
func (l *callLog) Reveal() *call.Signature {
	l.history.mu.Lock()
	defer l.history.mu.Unlock()
	newest := l.history.newest()
	newest.Last = l.ended() + 1
	return &newest.Signature
}
