package progress

import (
	"slices"
	"sync/atomic"
	"time"
)

// Requests are allocated in blocks that grow, up to 8 KiB with the runtime's header. Their states come in blocks too.
const leastRequests, mostRequests, statesAtOnce = 16, 1023, 16

// A Request is one run of an Op. It is one word, since a halo exchange makes millions
// a second for the collector. The zero value has succeeded.
type Request struct{ state atomic.Pointer[requestState] }

// A requestState is shared by the runs of an op that end alike. Only its order changes.
type requestState struct {
	op      *Op // while it runs
	err     error
	status  Status
	refused bool

	engine *Engine // once it has ended; its lock guards order
	order  uint64  // the place of its latest request among those that have ended
}

// requestSupply is an engine's memory for requests.
type requestSupply struct {
	block  []Request
	next   int
	states []requestState // not yet handed out
	ended  uint64         // how many requests have
}

var succeeded requestState

func (s *requestSupply) newRequest() *Request {
	if s.next == len(s.block) {
		s.block = make([]Request, min(max(2*s.next, leastRequests), mostRequests))
		s.next = 0
	}
	s.next++
	return &s.block[s.next-1]
}

func (s *requestSupply) newState(e *Engine, status Status, err error) *requestState {
	if len(s.states) == 0 {
		s.states = make([]requestState, statesAtOnce)
	}
	state := &s.states[0]
	s.states = s.states[1:]
	state.engine, state.status, state.err = e, status, err
	return state
}

// countEnd makes state that of the latest request to end.
func (s *requestSupply) countEnd(state *requestState) {
	s.ended++
	state.order = s.ended
}

// Refused returns the request of a call that never began.
func Refused(err error) *Request {
	r := new(Request)
	r.state.Store(&requestState{err: err, refused: true})
	return r
}

func (r *Request) load() *requestState {
	if s := r.state.Load(); s != nil {
		return s
	}
	return &succeeded
}

// Refusal returns the error given to Refused, or nil.
func (r *Request) Refusal() error {
	if s := r.load(); s.refused {
		return s.err
	}
	return nil
}

// Ended reports whether r has, without advancing it.
func (r *Request) Ended() bool { return r.load().op == nil }

// Order returns the place of a request that has ended among those of its rank. If its op
// has since ended alike, it is that run's place.
func (r *Request) Order() uint64 {
	s := r.load()
	if s.engine == nil {
		return 0
	}
	s.engine.Lock()
	defer s.engine.Unlock()
	return s.order
}

// Err returns why r has failed, or nil.
func (r *Request) Err() error { return r.load().err }

// Status describes the message of a request that has ended.
func (r *Request) Status() Status { return r.load().status }

// lock returns r's op with its engine locked, or nil if r has ended.
func (r *Request) lock() *Op {
	op := r.load().op
	if op == nil {
		return nil
	}
	op.engine.Lock()
	if op.request != r {
		op.engine.Unlock()
		return nil
	}
	op.engine.calls++
	return op
}

// Wait returns once r has ended.
func (r *Request) Wait() {
	if op := r.lock(); op != nil {
		e := op.engine
		defer e.Unlock()
		w := e.newWaiter()
		w.op, op.waiters = op, append(op.waiters, w)
		e.collect(w)
	}
}

// Cancel ends r as its context would, though not at once.
func (r *Request) Cancel(cause error) {
	if op := r.lock(); op != nil {
		op.cancel(cause)
		op.engine.Unlock()
	}
}

// Test advances the rank's ops once.
func (r *Request) Test() {
	if op := r.lock(); op != nil {
		defer op.engine.Unlock()
		r.test(op)
		op.engine.poller.leave()
	}
}

func (r *Request) test(op *Op) {
	op.engine.pollOnce()
	if op.request == r {
		op.checkContext()
		op.engine.reportAsCaller()
	}
}

// Done is Test, and returns a channel that is closed when r ends, or nil if it has.
func (r *Request) Done() (done <-chan struct{}) {
	op := r.lock()
	if op == nil {
		return nil
	}
	e := op.engine
	defer e.Unlock()
	r.test(op)
	if op.request == r && op.done == nil && !e.Oversubscribed {
		r.spinBriefly(op)
	}
	if op.request == r {
		if op.done == nil {
			op.done = make(chan struct{})
			e.poller.listeners++
			e.poller.expectSleeper()
		} else { // a caller that asks again is polling, and needs no wake-up
			e.poller.change(sleeperWaits, callsPoll)
		}
		done = op.done
	}
	e.poller.leave()
	return done
}

// spinBriefly serves a caller that will only look at its channel from now on. If every
// core does, the background goroutine gets none until the runtime preempts one.
func (r *Request) spinBriefly(op *Op) {
	quiet, most := 3*time.Microsecond, 100*time.Microsecond
	if op.engine.rule.singleThreaded() && op.isLong { // the work will take this thread anyway, and now the other ranks are at it too
		quiet, most = 200*time.Microsecond, 10*time.Millisecond
	}
	c, ok := op.kind.(*Collective)
	if !ok || c.state == queued || op.engine.open > mostPolled {
		return
	}
	var total stopwatch
	for range 2 {
		var still stopwatch
		for op.request == r && still.after(1) < quiet && total.after(1) < most {
			if op.engine.pollOnce() {
				still = stopwatch{}
			}
		}
		if op.request != r || op.engine.OwnsThreads {
			return
		}
		op.engine.rule.yield(op.engine) // the background goroutine of a rank that this one has woken waits for this very thread
	}
}

// WaitAny waits until one of n requests has ended. Some may be nil. It returns
// false, at once, if they belong to several engines.
func WaitAny(n int, request func(i int) *Request) bool {
	var e *Engine
	for i := range n {
		r := request(i)
		if r == nil {
			continue
		}
		op := r.load().op
		if op == nil || e != nil && op.engine != e {
			return op == nil
		}
		e = op.engine
	}
	each := func(visit func(*Op)) {
		for i := range n {
			if r := request(i); r != nil {
				visit(r.load().op)
			}
		}
	}
	e.Lock()
	defer e.Unlock()
	e.calls++
	w := e.newWaiter()
	each(func(op *Op) {
		if op == nil {
			w.done = true
		} else {
			op.waiters = append(op.waiters, w)
		}
	})
	e.wait(w)
	each(func(op *Op) {
		if op != nil {
			op.waiters = slices.DeleteFunc(op.waiters, func(other *waiter) bool { return other == w })
		}
	})
	e.collect(w)
	return true
}
