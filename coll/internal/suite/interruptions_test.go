//go:build linux

package suite

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/object"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// An interrupter is rank 0's code that does not return. Rank 1's is well behaved.
type interrupter struct {
	interruption
	call atomic.Pointer[string] // whose next event is interrupted
}

func (in *interrupter) observe(e coll.Event) {
	if call := in.call.Load(); e.Rank == 0 && call != nil && *call == e.Call {
		in.call.Store(nil)
		in.happen()
	}
}

func (in *interrupter) op(c *coll.Comm) kernels.Op[int] {
	return kernels.NewOp(kernels.Commutative, func(left, right int) int {
		if c.Rank() == 0 {
			in.happen()
		}
		return left + right
	})
}

// fails makes a call that must fail with the interruption. Only an exit may keep it from returning.
func (in *interrupter) fails(call func() error) (err error) {
	onOwnGoroutine(func() { err = in.isCauseOf(call()) })
	return err
}

func (in *interrupter) isCauseOf(err error) error {
	if err == nil || !strings.Contains(err.Error(), in.text) {
		return fmt.Errorf("got %v, want %q", err, in.text)
	}
	return nil
}

// hasBroken checks that every rank learns of the interruption, without a collective to help.
func (in *interrupter) hasBroken(ctx context.Context, c *coll.Comm) error {
	const unsent = 99
	return in.isCauseOf(errorOf(coll.Recv[int](ctx, c, nil, c.Rank(), unsent)))
}

// An interruptedCall is a rank function for two. It may break c, but not world.
type interruptedCall func(ctx context.Context, in *interrupter, c, world *coll.Comm) error

// observedCollective has the observer of a collective fail.
func observedCollective(name string, call func(context.Context, *coll.Comm) error) interruptedCall {
	return func(ctx context.Context, in *interrupter, c, _ *coll.Comm) error {
		if c.Rank() == 1 {
			call(ctx, c) // it may have finished before the news comes
			return in.hasBroken(ctx, c)
		}
		in.call.Store(&name)
		return cmp.Or(in.fails(func() error { return call(ctx, c) }), in.hasBroken(ctx, c))
	}
}

// observedReceive has the observer fail after a receive has taken its message.
func observedReceive(name string, receive func(context.Context, *coll.Comm) error) interruptedCall {
	return func(ctx context.Context, in *interrupter, c, _ *coll.Comm) error {
		if c.Rank() == 1 {
			settle()
			return cmp.Or(coll.Send(ctx, c, []int{7}, 0, 0), in.hasBroken(ctx, c))
		}
		in.call.Store(&name)
		return cmp.Or(in.fails(func() error { return receive(ctx, c) }), in.hasBroken(ctx, c))
	}
}

// advancedBy has another call advance a started reduction whose op fails. That call may be on c, or on a spare.
func advancedBy(advance func(ctx context.Context, c, spare *coll.Comm, r *coll.Request)) interruptedCall {
	return func(ctx context.Context, in *interrupter, c, world *coll.Comm) error {
		spare, err := world.Dup(ctx)
		if err != nil {
			return err
		}
		defer spare.Close()
		x := dtype.Slice([]int{1})
		request := coll.PlanAllreduce(c, x, x, in.op(c)).Start(ctx)
		if c.Rank() == 1 {
			request.Wait()
			return in.hasBroken(ctx, c)
		}
		onOwnGoroutine(func() { advance(ctx, c, spare, request) })
		onOwnGoroutine(func() { request.Wait() }) // in case rank 1 was too late for that
		return cmp.Or(in.isCauseOf(request.Wait()), in.hasBroken(ctx, c))
	}
}

func startRecv(ctx context.Context, c *coll.Comm) *coll.Request {
	return coll.PlanRecv(c, dtype.Slice([]int{0}), 1, 0).Start(ctx)
}

var interruptedCalls = []struct {
	name string
	rank interruptedCall
}{
	{"the observer of a Barrier", observedCollective("Barrier", func(ctx context.Context, c *coll.Comm) error { return coll.Barrier(ctx, c) })},
	{"the observer of a started Barrier", observedCollective("Barrier", func(ctx context.Context, c *coll.Comm) error { return coll.PlanBarrier(c).Start(ctx).Wait() })},
	{"the observer of a Dup", observedCollective("Dup", func(ctx context.Context, c *coll.Comm) error {
		dup, err := c.Dup(ctx)
		return cmp.Or(err, dup.Close())
	})},
	{"the observer of a RecvAppend", observedReceive("RecvAppend", func(ctx context.Context, c *coll.Comm) error {
		_, _, err := coll.RecvAppend[int](ctx, c, nil, 1, 0)
		return err
	})},
	{"the observer of a Group's receive", observedReceive("Recv", func(ctx context.Context, c *coll.Comm) error {
		return coll.Group(coll.PlanRecv(c, dtype.Slice([]int{0}), 1, 0)).Run(ctx)
	})},
	{"the observer of a receive in the background", observedReceive("Recv", func(ctx context.Context, c *coll.Comm) error {
		request := startRecv(ctx, c)
		<-request.Done()
		return request.Wait()
	})},
	{"the observer of a Send and a Probe", observedWithoutLoss},
	{"the observer of a call that has failed", observedFailure},
	{"an op in Wait", advancedBy(func(_ context.Context, _, _ *coll.Comm, r *coll.Request) { r.Wait() })},
	{"an op in WaitAny", advancedBy(func(_ context.Context, _, _ *coll.Comm, r *coll.Request) { coll.WaitAny(nil, r) })},
	{"an op in Test", advancedBy(func(_ context.Context, _, _ *coll.Comm, r *coll.Request) {
		for done := false; !done; {
			done, _ = r.Test()
		}
	})},
	{"an op in Done or the background", advancedBy(func(_ context.Context, _, _ *coll.Comm, r *coll.Request) { <-r.Done() })},
	{"an op in the background", advancedBy(func(context.Context, *coll.Comm, *coll.Comm, *coll.Request) { settle() })},
	{"an op in TryProbe", advancedBy(func(ctx context.Context, c, _ *coll.Comm, _ *coll.Request) {
		for err := ctx.Err(); err == nil; {
			_, _, err = coll.TryProbe(c, 1, 0)
		}
	})},
	{"an op in a Barrier behind it", advancedBy(func(ctx context.Context, c, _ *coll.Comm, _ *coll.Request) { coll.Barrier(ctx, c) })},
	{"an op in a Barrier elsewhere", advancedBy(func(ctx context.Context, _, spare *coll.Comm, _ *coll.Request) { coll.Barrier(ctx, spare) })},
	{"an op in a Recv elsewhere", advancedBy(func(ctx context.Context, _, spare *coll.Comm, _ *coll.Request) { coll.Recv[int](ctx, spare, nil, 1, 0) })},
	{"the observer in Close", observedClose},
	{"a merge", interruptedMerge},
}

// observedWithoutLoss fails calls that take no message, and so break nothing.
func observedWithoutLoss(ctx context.Context, in *interrupter, c, _ *coll.Comm) error {
	got := []int{0}
	var err error
	if c.Rank() == 0 {
		in.call.Store(new("Send"))
		err = in.fails(func() error { return coll.Send(ctx, c, []int{7}, 0, 0) })
		in.call.Store(new("Probe"))
		err = cmp.Or(err, in.fails(func() error { return errorOf(coll.Probe(ctx, c, 0, 0)) }), errorOf(coll.Recv(ctx, c, got, 0, 0)))
		if err == nil && got[0] != 7 {
			err = fmt.Errorf("received %d, want 7", got[0])
		}
	}
	return cmp.Or(err, coll.Barrier(ctx, c))
}

func observedFailure(ctx context.Context, in *interrupter, c, _ *coll.Comm) error {
	if c.Rank() == 1 {
		return nil
	}
	in.call.Store(new("Recv"))
	soon, cancel := context.WithCancel(ctx)
	request := coll.PlanRecv(c, dtype.Slice([]int{0}), 0, 0).Start(soon)
	cancel()
	onOwnGoroutine(func() { request.Wait() })
	return has(request.Wait(), context.Canceled, in.text)
}

func observedClose(ctx context.Context, in *interrupter, c, world *coll.Comm) error {
	if c.Rank() == 1 {
		return cmp.Or(has(errorOf(coll.Recv[int](ctx, c, nil, 0, 0)), coll.ErrPeerLost, "rank 0"), coll.Barrier(ctx, world))
	}
	in.call.Store(new("Recv"))
	request := startRecv(ctx, c)
	onOwnGoroutine(func() { c.Close() })
	return cmp.Or(has(request.Wait(), coll.ErrArgument, in.text), coll.Barrier(ctx, world))
}

func interruptedMerge(ctx context.Context, in *interrupter, c, _ *coll.Comm) error {
	err := in.fails(func() error {
		return errorOf(object.Allreduce(ctx, c, "x", func(left, _ string) string {
			in.happen()
			return left
		}))
	})
	return cmp.Or(err, coll.Barrier(ctx, c))
}

// interruptAll makes the calls whose names contain TEST_CALLS.
func (in *interrupter) interruptAll(ctx context.Context, world *coll.Comm) error {
	for _, call := range interruptedCalls {
		if !strings.Contains(call.name, os.Getenv("TEST_CALLS")) {
			continue
		}
		c, err := world.Dup(ctx)
		if err != nil {
			return err
		}
		if err := cmp.Or(call.rank(ctx, in, c, world), coll.Barrier(ctx, world), c.Close()); err != nil {
			return fmt.Errorf("%s, on rank %d: %w", call.name, world.Rank(), err)
		}
	}
	return nil
}

func init() {
	for name, how := range interruptions {
		in := &interrupter{interruption: how}
		programs["interrupted by "+name] = joined(in.interruptAll, coll.WithObserver(in.observe))
	}
}

func TestUserCodeThatDoesNotReturn(t *testing.T) {
	for name, how := range interruptions {
		t.Run(name+"/goroutines", func(t *testing.T) {
			t.Parallel()
			in := &interrupter{interruption: how}
			runRanks(t, 2, in.interruptAll, coll.WithObserver(in.observe))
		})
		for _, transport := range transports[1:] {
			t.Run(name+"/"+transport, func(t *testing.T) {
				t.Parallel()
				succeed(t, newJob(t, "interrupted by "+name, 2, "ALLFOLD_TRANSPORT="+transport).startAll(2)...)
			})
		}
	}
}

// The observer ends the rank's own goroutine, and then those that close its communicators.
func TestRunReturnsAfterItsObserverExits(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err := coll.Run(ctx, 3, func(ctx context.Context, c *coll.Comm) error {
		for range 3 {
			startRecv(ctx, c)
		}
		return coll.Barrier(ctx, c)
	}, coll.WithObserver(func(coll.Event) { runtime.Goexit() }))
	if err == nil || !strings.Contains(err.Error(), "its goroutine exited") || ctx.Err() != nil {
		t.Errorf("got %v", err)
	}
}
