package suite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

var requestBehaviours = []behaviour{
	{"Test polls a request to its end", polling, true},
	{"WaitAny returns a finished request", waitingForAny, true},
	{"WaitAny returns the request that ended first", waitingForOldest, true},
	{"several goroutines wait on one request", severalWaiters, true},
	{"a request outlives its plan's next start", restartedPlan, true},
	{"a repeated receive ends alike, whoever follows it", repeatedReceive, true},
	{"a repeated Sendrecv ends with its send", repeatedSendrecv, false},
	{"requests advance with no further calls", unattendedProgress, true},
	{"requests fail with no further calls", unattendedFailure, false},
	{"WaitAll cancels the others of a refused request", waitAllRefused, true},
	{"WaitAll otherwise waits for all", waitAllFailed, true},
	{"a running plan cannot run again", runningPlan, true},
	{"one plan on two goroutines", contendedPlan, true},
	{"Plan.Err has no side effect", planErr, false},
}

func (r *tester) poll(request *coll.Request) (err error) {
	r.eventually("Test to report the end", func() (done bool) {
		done, err = request.Test()
		r.assert(done || err == nil, "Test gave %v before the end", err)
		return done
	})
	return err
}

// planSum plans an Allreduce, and returns the check of its result.
func (r *tester) planSum(c *coll.Comm, n int) (_ *coll.Plan, verify func()) {
	dst, want := make([]uint64, n), make([]uint64, n)
	for rank := range c.Size() {
		for i, x := range payload(rank, 0, n) {
			want[i] += x
		}
	}
	return coll.PlanAllreduce(c, dtype.Slice(dst), dtype.Slice(payload(c.Rank(), 0, n)), kernels.Sum[uint64]()), func() {
		r.assert(slices.Equal(dst, want), "an Allreduce of %d elements is wrong", n)
		clear(dst)
	}
}

func polling(r *tester) {
	for _, none := range []*coll.Request{nil, {}} {
		done, err := none.Test()
		r.assert(done && err == nil, "Test of no request gave %v, %v", done, err)
	}
	done, err := coll.PlanSend(r.c, badView(), r.to, 0).Start(r.ctx).Test()
	r.assert(done, "a refused request is not done")
	r.fails(err, coll.ErrArgument)
	for i, n := range []int{1, 200_000} {
		var sent, received *coll.Request
		dst := make([]uint64, n)
		if r.receives {
			received = r.planRecv(dst, 0).Start(r.ctx)
			r.pending(received)
		}
		r.meet()
		if r.sends {
			sent = r.planSend(i, n, 0).Start(r.ctx)
		}
		r.ok(errors.Join(r.poll(sent), r.poll(received)))
		if r.receives {
			r.holds(dst, i, n)
			r.status(received.Status(), r.from, 0, n)
		}
		sum, verify := r.planSum(r.c, n)
		r.ok(r.poll(sum.Start(r.ctx)))
		verify()
	}
}

func waitingForAny(r *tester) {
	for _, none := range [][]*coll.Request{nil, {nil, nil}} {
		i, err := coll.WaitAny(none...)
		r.assert(i == -1 && err == nil, "WaitAny of no request gave %d, %v", i, err)
	}
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	comms := []*coll.Comm{r.c, r.dup()}
	dst, requests := make([]uint64, 6), make([]*coll.Request, 6)
	for tag := 1; tag < len(dst) && r.receives; tag++ {
		requests[tag] = coll.PlanRecv(comms[tag%2], dtype.Slice(dst[tag:tag+1]), r.from, tag).Start(ctx)
	}
	for _, tag := range []int{4, 1, 5, 2} {
		wait := func() error { return nil }
		r.meet()
		if r.sends {
			wait = background(func() error {
				time.Sleep(time.Duration(tag-1) * time.Millisecond) // before WaitAny parks, and after
				return coll.Send(r.ctx, comms[tag%2], payload(r.from, tag, 1), r.to, tag)
			})
		}
		if r.receives {
			i, err := coll.WaitAny(requests...)
			r.assert(i == tag && err == nil, "WaitAny gave %d, %v; want %d", i, err, tag)
			r.holds(dst[i:i+1], tag, 1)
			requests[i] = nil
		}
		r.ok(wait())
	}
	if r.receives {
		time.AfterFunc(time.Millisecond, cancel)
		i, err := coll.WaitAny(requests...)
		r.assert(i == 3, "WaitAny gave %d, want 3", i)
		r.fails(err, context.Canceled)
	}
}

func severalWaiters(r *tester) {
	for round := range 20 {
		var waits []func() error
		dst := make([]uint64, 5)
		if r.receives {
			request := r.planRecv(dst, 0).Start(r.ctx)
			waits = testkit.Numbered(6, func(i int) func() error {
				return background(func() (err error) {
					switch i % 3 {
					case 0:
						err = request.Wait()
					case 1:
						_, err = coll.WaitAny(nil, request)
					case 2:
						<-request.Done()
					}
					if err == nil && (!slices.Equal(dst, payload(r.from, round, 5)) || request.Status().Len != 5) {
						return fmt.Errorf("waiter %d saw %x", i, dst)
					}
					return err
				})
			})
		}
		r.meet()
		if r.sends {
			time.Sleep(time.Duration(round%3) * time.Millisecond)
			r.send(round, 5, 0)
		}
		for _, wait := range waits {
			r.ok(wait())
		}
	}
}

func restartedPlan(r *tester) {
	dst := make([]uint64, 9)
	plan := r.planRecv(dst, coll.AnyTag)
	var cancelled *coll.Request
	if r.receives {
		ctx, cancel := context.WithCancel(r.ctx)
		cancelled = plan.Start(ctx)
		cancel()
		r.fails(cancelled.Wait(), context.Canceled)
	}
	r.meet()
	for i := 0; i < 4 && r.sends; i++ {
		r.send(i, 1+i, 10+i)
	}
	if !r.receives {
		return
	}
	requests := testkit.Numbered(3, func(i int) *coll.Request {
		request := plan.Start(r.ctx)
		r.ok(request.Wait())
		r.status(plan.Status(), r.from, 10+i, 1+i)
		return request
	})
	r.ok(plan.Run(r.ctx))
	r.status(plan.Status(), r.from, 13, 4)
	r.holds(dst[:4], 3, 4)
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	open := plan.Start(ctx)
	for i, request := range requests {
		done, err := request.Test()
		r.assert(done && err == nil, "request %d now gives %v, %v", i, done, err)
		r.status(request.Status(), r.from, 10+i, 1+i)
	}
	r.fails(cancelled.Wait(), context.Canceled)
	cancel()
	r.fails(open.Wait(), context.Canceled)
}

// repeatedReceive posts one plan before each message. A later receive keeps the rank polling.
func repeatedReceive(r *tester) {
	dst := make([]uint64, 3)
	plan := r.planRecv(dst, 0)
	for serial, turn := range []struct {
		n          int
		listens    bool
		supervised bool
	}{{n: 3}, {n: 3}, {n: 2}, {n: 2, listens: true}, {n: 2, supervised: true}, {n: 2}, {n: 2, supervised: true}} {
		var request *coll.Request
		var done <-chan struct{}
		ctx, cancel := context.WithCancel(r.ctx)
		if r.receives {
			request = plan.Start(ctx)
			if turn.listens {
				done = request.Done()
			} else if turn.supervised {
				r.pending(request)
			}
		}
		r.meet()
		if r.sends {
			r.send(serial, turn.n, 0)
			r.send(serial, 1, 1)
		}
		if r.receives {
			r.recv(serial, 1, 1)
			r.status(request.Status(), r.from, 0, turn.n)
			r.status(plan.Status(), r.from, 0, turn.n)
			r.holds(dst[:turn.n], serial, turn.n)
			if turn.listens {
				r.unattended(done)
			}
		}
		cancel()
	}
	r.intact()
}

// repeatedSendrecv has rounds too short for a tick. Its peer waits for a repeated receive meanwhile.
func repeatedSendrecv(r *tester) {
	x, y := dtype.Slice([]int{0}), dtype.Slice([]int{0})
	both, awaitTurn := coll.PlanSendrecv(r.c, x, r.to, y, r.to, 0, coll.Synchronous()), coll.PlanRecv(r.c, x, r.from, 2)
	for range 100 {
		switch {
		case r.sends:
			request := both.Start(r.ctx)
			r.ok(errorOf(coll.Recv(r.ctx, r.c, []int{0}, r.to, 1)))
			done, err := request.Test()
			r.assert(!done, "it has ended before its send was matched, with %v", err)
			r.ok(errors.Join(coll.Send(r.ctx, r.c, []int{0}, r.to, 2), request.Wait()))
		case r.receives:
			r.ok(errorOf(coll.Probe(r.ctx, r.c, r.from, 0)))
			r.ok(errors.Join(coll.Send(r.ctx, r.c, []int{0}, r.from, 0), coll.Send(r.ctx, r.c, []int{0}, r.from, 1), awaitTurn.Start(r.ctx).Wait()))
			r.ok(errorOf(coll.Recv(r.ctx, r.c, []int{0}, r.from, 0)))
		}
	}
}

// unattended waits for a request without a call that could drive it.
func (r *tester) unattended(done <-chan struct{}) {
	select {
	case <-done:
	case <-r.ctx.Done():
		r.Fatalf("a request did not end by itself")
	}
}

func unattendedProgress(r *tester) {
	const n = 400_000
	sum, verify := r.planSum(r.c, n)
	dst, requests := make([]uint64, n), []*coll.Request{sum.Start(r.ctx)}
	if r.receives {
		requests = append(requests, r.planRecv(dst, 0).Start(r.ctx))
	}
	if r.sends {
		requests = append(requests, r.planSend(0, n, 0).Start(r.ctx))
	}
	for _, done := range testkit.Numbered(len(requests), func(i int) <-chan struct{} { return requests[i].Done() }) {
		r.unattended(done)
	}
	r.ok(coll.WaitAll(requests...))
	verify()
	if r.receives {
		r.holds(dst, 0, n)
	}

	// Not even Done is called here: the op shows that the collective has moved.
	var applied atomic.Bool
	op := kernels.NewOp(kernels.Noncommutative, func(a, b uint64) uint64 { applied.Store(true); return a + b })
	x := dtype.Slice(make([]uint64, 1))
	request := coll.PlanScan(r.c, x, x, op, coll.WithAlgorithm(coll.RecursiveDoubling)).Start(r.ctx)
	if r.c.Rank() > 0 {
		r.eventually("the op to be applied", applied.Load)
	}
	r.ok(request.Wait())
}

func unattendedFailure(r *tester) {
	var lost []*coll.Request
	if r.receives {
		ctx, cancel := context.WithCancel(r.ctx)
		request := r.planRecv(make([]uint64, 1), 0).Start(ctx)
		time.AfterFunc(5*time.Millisecond, cancel)
		r.unattended(request.Done())
		r.fails(request.Wait(), context.Canceled)
		lost = append(lost, r.planRecv(make([]uint64, 1), 0).Start(r.ctx),
			coll.PlanSend(r.c, dtype.Slice([]int{1}), r.from, 0, coll.Synchronous()).Start(r.ctx))
	}
	r.meet()
	if r.sends {
		settle()
		r.ok(r.c.Close())
	}
	for _, request := range lost {
		r.unattended(request.Done())
		r.fails(request.Wait(), coll.ErrPeerLost)
	}

	// A collective that the others never join ends with its context, and breaks the communicator for them.
	other := r.dup()
	r.meet()
	if r.receives {
		ctx, cancel := context.WithCancel(r.ctx)
		defer cancel()
		coll.PlanBarrier(other).Start(ctx)
		cancel()
	} else {
		r.fails(errorOf(coll.Recv(r.ctx, other, make([]int, 1), r.to, 0)), context.Canceled)
	}
}

func waitAllRefused(r *tester) {
	if r.receives {
		before, after := r.planRecv(make([]uint64, 1), 0).Start(r.ctx), r.planRecv(make([]uint64, 2), coll.AnyTag).Start(r.ctx)
		r.fails(coll.WaitAll(before, nil, coll.PlanSend(r.c, badView(), r.from, 0).Start(r.ctx), after), coll.ErrArgument)
		for _, request := range []*coll.Request{before, after} {
			done, err := request.Test()
			r.assert(done && err != nil, "WaitAll left a request with %v, %v", done, err)
		}
	}
	r.intact()
}

func waitAllFailed(r *tester) {
	var requests []*coll.Request
	dst := make([]uint64, 1)
	if r.receives {
		ctx, cancel := context.WithCancel(r.ctx)
		requests = append(requests, r.planRecv(make([]uint64, 1), 0).Start(ctx), r.planRecv(dst, 1).Start(r.ctx))
		cancel()
	}
	wait := func() error { return nil }
	r.meet()
	if r.sends {
		wait = background(func() error {
			settle()
			return coll.Send(r.ctx, r.c, payload(r.from, 0, 1), r.to, 1)
		})
	}
	if r.receives {
		r.fails(coll.WaitAll(requests...), context.Canceled)
		r.holds(dst, 0, 1)
	}
	r.ok(wait())
}

func runningPlan(r *tester) {
	plan := r.planSend(0, rendezvous, 0)
	results := make(chan error, 2)
	if r.sends {
		for range 2 {
			go func() { results <- plan.Run(r.ctx) }()
		}
		r.fails(<-results, coll.ErrArgument) // the other waits for the match
		r.fails(plan.Start(r.ctx).Wait(), coll.ErrArgument)
	}
	r.meet()
	if r.receives {
		r.recv(0, rendezvous, 0)
	}
	var started *coll.Request
	if r.sends {
		r.ok(<-results)
		started = plan.Start(r.ctx)
		r.fails(plan.Run(r.ctx), coll.ErrArgument)
	}
	r.meet()
	if r.receives {
		r.recv(0, rendezvous, 0)
	}
	r.ok(started.Wait())
	r.intact()
}

// contendedPlan checks that each Run sends the message once, or is refused.
func contendedPlan(r *tester) {
	var sent atomic.Int64
	if r.sends {
		plan := r.planSend(0, 3, 0)
		run := func() error {
			for range 1000 {
				if err := plan.Run(r.ctx); err == nil {
					sent.Add(1)
				} else if !errors.Is(err, coll.ErrArgument) {
					return err
				}
			}
			return nil
		}
		wait := background(run)
		r.ok(errors.Join(run(), wait()))
	}
	count, err := coll.AllreduceValue(r.ctx, r.control, sent.Load(), kernels.Sum[int64]())
	r.assert(err == nil && count > 0, "%d were sent: %v", count, err)
	for ; count > 0 && r.receives; count-- {
		r.recv(0, 3, 0)
	}
	r.intact()
}

func planErr(r *tester) {
	x := dtype.Slice(make([]uint64, 1))
	for _, good := range []*coll.Plan{r.planSend(0, 1, 0), coll.PlanBcast(r.c, x, 0), coll.Group(), coll.Group(coll.PlanBarrier(r.c))} {
		r.ok(good.Err())
	}
	for _, bad := range []*coll.Plan{
		nil, {}, coll.PlanBarrier(nil), coll.PlanSend(r.c, badView(), r.to, 0), coll.PlanRecv(r.c, x, r.c.Size(), 0),
		coll.PlanBcast(r.c, x, r.c.Size()), coll.Group(coll.PlanBarrier(r.c), coll.PlanBcast(r.c, badView(), 0)),
	} {
		r.fails(bad.Err(), coll.ErrArgument)
		r.assert(bad.Status().Len == 0, "a plan that never ran has %+v", bad.Status())
	}
	r.intact()
}

// Three receives always have a message, and each is started again as soon as it is served.
func waitingForOldest(r *tester) {
	const tags, rounds = 3, 20
	if r.sends {
		for i := range tags * (rounds + 1) {
			r.send(i, 1, i%tags)
		}
		r.send(0, 1, tags)
	}
	if !r.receives {
		return
	}
	r.recv(0, 1, tags) // the others have arrived by now
	var plans [tags]*coll.Plan
	var requests [tags]*coll.Request
	for tag := tags - 1; tag >= 0; tag-- {
		plans[tag] = r.planRecv(make([]uint64, 1), tag)
		requests[tag] = plans[tag].Start(r.ctx)
	}
	for turn := range tags * rounds {
		tag, err := coll.WaitAny(requests[:]...)
		r.ok(err)
		r.assert(tag == tags-1-turn%tags, "turn %d served request %d", turn, tag)
		requests[tag] = plans[tag].Start(r.ctx)
	}
}
