package progress

import (
	"context"
	"time"

	"github.com/allfold/allfold/coll/internal/failure"
)

// Most ops end within microseconds, so nothing is spent on them in advance. One
// that the background goroutine finds open gets a watcher for its context. One
// that lasts asks after the ranks that it waits for.

const (
	firstInquiry   = 20 * time.Millisecond
	longestInquiry = 500 * time.Millisecond
	// These keep thousands of idle requests from holding up the busy ones.
	noticesPerRound, opsPerRound = 64, 4096
	// The pause after a round is at least so many times as long as the round.
	// While ops are ending, most of the others only wait their turn, and it is longer.
	roundSpacing, busyRoundSpacing = 16, 128
)

// patienceFor returns how long an op waits before it inquires. Where ranks take turns on a CPU
// a healthy call lasts a turn of each, and their inquiries would make it last longer still.
func patienceFor(c Config) time.Duration {
	turns := 40 * time.Microsecond
	if c.Process {
		turns = 3 * time.Millisecond
	}
	return min(max(firstInquiry, time.Duration(c.RanksPerCPU)*turns), longestInquiry/2)
}

type supervisor struct {
	patience     time.Duration
	fresh, aging opList
	watchers     map[<-chan struct{}]*watcher
	idleWatcher  *watcher // the last to lose its ops; the next op is likely to have the same context
	rounds       uint64
	openAtRound  int

	suspects  map[int]bool // ranks that some op has waited for at length
	nextRound time.Duration
	interval  time.Duration // between rounds that only check the suspects
	emptied   uint64        // counts how often suspects was cleared
}

// A watcher cancels the ops of one context.Context.
type watcher struct {
	done <-chan struct{}
	ops  opList
	stop func() bool
}

// watchContext has op cancelled when its context ends. A goroutine in Run sees to that itself.
func (op *Op) watchContext() {
	if op.request == nil || op.watcher != nil || op.ctx.Done() == nil {
		return
	}
	e, done := op.engine, op.ctx.Done()
	w := e.watchers[done]
	if w == nil {
		w = &watcher{done: done}
		w.stop = context.AfterFunc(op.ctx, func() {
			e.Lock()
			defer e.Unlock()
			e.dropWatcher(w)
			e.Network.Poll(true)
			for _, op := range w.ops.Snapshot() {
				op.checkContext()
			}
		})
		if e.watchers == nil {
			e.watchers = map[<-chan struct{}]*watcher{}
		}
		e.watchers[done] = w
	}
	if op.watcher = w; e.idleWatcher == w {
		e.idleWatcher = nil
	}
	w.ops.Push(&op.inWatcher, op)
}

func (op *Op) unwatch() {
	w := op.watcher
	op.inWatcher.Remove()
	if op.watcher = nil; w.ops.First() == nil {
		op.engine.dropWatcher(op.engine.idleWatcher)
		op.engine.idleWatcher = w
	}
}

// dropWatcher stops w, which may be nil.
func (e *Engine) dropWatcher(w *watcher) {
	if w != nil && e.watchers[w.done] == w {
		w.stop()
		delete(e.watchers, w.done)
	}
}

// supervise has op inquire at a time.
func (e *Engine) supervise(op *Op, due time.Duration) {
	op.watchContext()
	if op.inSupervisor.Remove(); op.context != nil && !op.inContext.Listed() {
		op.context.ops.Push(&op.inContext, op)
	}
	op.due = due
	e.aging.Push(&op.inSupervisor, op)
	if e.nextRound == 0 || due < e.nextRound {
		e.nextRound = due
		e.schedule(e.patience, e.patience)
	}
}

// openOps returns the list of c's open ops. Fresh ones join it only now.
func (c *Context) openOps() *opList {
	if e := c.engine; e.fresh.First() != nil {
		e.superviseFresh(clock())
	}
	return &c.ops
}

// superviseFresh takes charge of the ops that have begun since the last time.
func (e *Engine) superviseFresh(now time.Duration) {
	for op := range e.fresh.All {
		if op.owner != nil {
			e.supervise(op, now+e.patience/4) // its owner has been waiting already
		} else {
			e.supervise(op, now+e.patience)
		}
	}
}

// superviseAll does what is due.
func (e *Engine) superviseAll(now time.Duration) {
	if e.superviseFresh(now); e.open == 0 {
		e.rest()
	} else if now >= e.nextRound {
		e.round(now)
	}
}

func (e *Engine) suspect(rank int) {
	if !e.suspects[rank] {
		if e.suspects == nil {
			e.suspects = map[int]bool{}
		}
		e.suspects[rank], e.interval = true, e.patience
	}
}

// watch has a member say when it closes, and its death noticed. It returns how many notices that took.
func (c *Context) watch(member failure.Address) (notices int) {
	if c.engine.suspect(member.Rank); c.Watch(member) {
		return 1
	}
	return 0
}

// round lets the ops that are due inquire, and checks the suspects.
func (e *Engine) round(now time.Duration) {
	e.interval = min(max(2*e.interval, e.patience), longestInquiry)
	next, notices := now+longestInquiry, 0
	e.rounds++
	for visits := 0; e.aging.First() != nil && e.aging.First().round != e.rounds; visits++ {
		if notices >= noticesPerRound || visits >= opsPerRound {
			next = now
			break
		}
		op := e.aging.First()
		if op.inSupervisor.Remove(); op.due <= now {
			again, sent := op.kind.inquire(now)
			if op.due, notices = again, notices+sent; again == 0 {
				continue
			}
		}
		op.round, next = e.rounds, min(next, op.due)
		e.aging.Push(&op.inSupervisor, op)
	}
	for rank := range e.suspects {
		e.Network.Check(rank)
	}
	spacing := time.Duration(roundSpacing)
	if e.open > opsPerRound && e.open < e.openAtRound {
		spacing = busyRoundSpacing
	}
	e.openAtRound = e.open
	e.nextRound = max(min(next, now+e.interval), now+firstInquiry/2, now+min(spacing*(clock()-now), longestInquiry))
}

// rest stops the rounds, once no op is open.
func (s *supervisor) rest() {
	if s.nextRound = 0; len(s.suspects) > 0 {
		s.suspects = nil
		s.emptied++
	}
}
