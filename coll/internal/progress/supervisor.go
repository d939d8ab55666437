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
	// These keep thousands of idle requests from holding up the busy ones.
	noticesPerRound, opsPerRound = 64, 4096
	// The pause after a round is at least so many times as long as the round.
	// While ops are ending, most of the others only wait their turn, and it is longer.
	roundSpacing, busyRoundSpacing = 16, 128
)

// patienceFor returns how long an op waits before it inquires. Where ranks take turns on a CPU
// a healthy call lasts a turn of each, and their inquiries would make it last longer still.
func patienceFor(c Config) time.Duration {
	return min(max(failure.FirstInquiry, time.Duration(c.RanksPerCPU)*c.Turn), failure.LongestInquiry/2)
}

// A supervisor decides when the open ops inquire. What they ask, and of whom, is up to package failure.
type supervisor struct {
	engine       *Engine
	patience     time.Duration
	fresh, aging opList
	watchers     map[<-chan struct{}]*watcher
	idleWatcher  *watcher // the last to lose its ops; the next op is likely to have the same context
	rounds       uint64
	openAtRound  int

	nextRound time.Duration
	interval  time.Duration // between rounds that only check the watchlist
}

func (s *supervisor) init(e *Engine) {
	s.engine, s.patience = e, patienceFor(e.Config)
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
	op.watcher = w
	if e.idleWatcher == w {
		e.idleWatcher = nil
	}
	w.ops.Push(&op.inWatcher, op)
}

func (op *Op) unwatch() {
	w := op.watcher
	op.inWatcher.Remove()
	op.watcher = nil
	if w.ops.First() == nil {
		op.engine.dropWatcher(op.engine.idleWatcher)
		op.engine.idleWatcher = w
	}
}

// dropWatcher stops w, which may be nil.
func (s *supervisor) dropWatcher(w *watcher) {
	if w != nil && s.watchers[w.done] == w {
		w.stop()
		delete(s.watchers, w.done)
	}
}

// supervise has op inquire at a time.
func (s *supervisor) supervise(op *Op, due time.Duration) {
	op.watchContext()
	op.inSupervisor.Remove()
	if op.context != nil && !op.inContext.Listed() {
		op.context.ops.Push(&op.inContext, op)
	}
	op.due = due
	s.aging.Push(&op.inSupervisor, op)
	if s.nextRound == 0 || due < s.nextRound {
		s.nextRound = due
		s.engine.poller.ticker.schedule(s.patience, s.patience)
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
func (s *supervisor) superviseFresh(now time.Duration) {
	for op := range s.fresh.All {
		if op.owner != nil {
			s.supervise(op, now+s.patience/4) // its owner has been waiting already
		} else {
			s.supervise(op, now+s.patience)
		}
	}
}

// superviseAll does what is due.
func (s *supervisor) superviseAll(now time.Duration) {
	s.superviseFresh(now)
	if s.engine.open == 0 {
		s.nextRound = 0
		s.engine.detector.Watchlist.Clear()
	} else if now >= s.nextRound {
		s.round(now)
	}
}

// round lets the ops that are due inquire, and checks the watchlist.
func (s *supervisor) round(now time.Duration) {
	e := s.engine
	due := s.visit(now)
	s.interval = min(max(2*s.interval, s.patience), failure.LongestInquiry)
	if grown := e.detector.Watchlist.Check(e.Network.Check); grown {
		s.interval = s.patience
	}
	spacing := time.Duration(roundSpacing)
	if e.open > opsPerRound && e.open < s.openAtRound {
		spacing = busyRoundSpacing
	}
	s.openAtRound = e.open
	leastPause := max(failure.FirstInquiry/2, min(spacing*(clock()-now), failure.LongestInquiry))
	s.nextRound = max(min(due, now+s.interval), now+leastPause)
}

// visit lets each op inquire if it is due, up to the limits of a round. It returns when the next one is.
func (s *supervisor) visit(now time.Duration) (due time.Duration) {
	due = now + failure.LongestInquiry
	notices := 0
	s.rounds++
	for visits := 0; s.aging.First() != nil && s.aging.First().round != s.rounds; visits++ {
		if notices >= noticesPerRound || visits >= opsPerRound {
			return now
		}
		op := s.aging.First()
		op.inSupervisor.Remove()
		if op.due <= now {
			again, sent := op.kind.inquire(now)
			op.due = again
			notices += sent
			if again == 0 {
				continue
			}
		}
		op.round = s.rounds
		due = min(due, op.due)
		s.aging.Push(&op.inSupervisor, op)
	}
	return due
}
