package coll_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

func TestRunReportsPanicsAfterTheFirstError(t *testing.T) {
	gaveUp, bug := errors.New("gave up"), errors.New("a bug")
	err := coll.Run(t.Context(), 4, func(ctx context.Context, c *coll.Comm) error {
		if c.Rank() == 0 {
			return gaveUp
		}
		_, lost := coll.Recv[int](ctx, c, nil, 0, 0)
		switch c.Rank() {
		case 1:
			panic(bug)
		case 2:
			runtime.Goexit()
		}
		return lost
	})
	wantFaults(t, []error{err}, gaveUp, "rank 0: gave up", []int{0, 1, 2})
	wantFaults(t, []error{err}, bug, "rank 1: panic: a bug", nil)
	wantFaults(t, []error{err}, nil, "rank 2: its goroutine exited", nil)
	if errors.Is(err, coll.ErrPeerLost) {
		t.Errorf("got %v, with an error that only follows from the first", err)
	}
}

func TestRunShowsFewOfManyPanics(t *testing.T) {
	const n = 100
	err := coll.Run(t.Context(), n, func(context.Context, *coll.Comm) error { panic("a bug") })
	wantFaults(t, []error{err}, nil, "did not return either", series(n, func(i int) int { return i }))
	if shown := strings.Count(err.Error(), "panic: a bug"); shown > n/10 {
		t.Errorf("the error has %d stacks", shown)
	}
}

// A blocking call has received a message when the observer of a Send ends its goroutine, so nobody sees that message.
func TestExitingGoroutineLosesNoMessageInSilence(t *testing.T) {
	x := func() dtype.View[int] { return dtype.Slice([]int{1}) }
	exit := coll.Label("exit")
	observer := coll.WithObserver(func(e coll.Event) {
		if e.Label == "exit" {
			runtime.Goexit()
		}
	})
	for name, receive := range map[string]func(context.Context, *coll.Comm){
		"Recv": func(ctx context.Context, c *coll.Comm) {
			coll.PlanSend(c, x(), 0, 0, exit, coll.Synchronous()).Start(ctx)
			coll.Recv(ctx, c, []int{0}, 0, 0)
		},
		"Group": func(ctx context.Context, c *coll.Comm) {
			coll.Send(ctx, c, []int{1}, 0, 0)
			coll.Group(coll.PlanRecv(c, x(), 0, 0), coll.PlanSend(c, x(), 0, 1, exit)).Run(ctx)
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, 1, func(ctx context.Context, c *coll.Comm) error {
				returned := false
				var receiver sync.WaitGroup
				receiver.Go(func() {
					receive(ctx, c)
					returned = true
				})
				receiver.Wait()
				_, _, err := coll.TryProbe(c, 0, 0)
				if returned { // the background goroutine has reported the Send
					return err
				}
				return isFault(err, nil, "Recv: its goroutine exited", []int{0})
			}, observer)
		})
	}
}

func TestStartBesideABlockingCollective(t *testing.T) {
	inOp, refused := make(chan struct{}), make(chan struct{})
	op := kernels.NewOp(kernels.Commutative, func(left, _ int) int {
		inOp <- struct{}{}
		<-refused
		return left
	})
	run(t, 2, func(ctx context.Context, c *coll.Comm) error {
		if c.Rank() == 1 {
			coll.Reduce(ctx, c, nil, []int{1}, op, 0)
			return nil
		}
		var blocking sync.WaitGroup
		blocking.Go(func() { coll.Reduce(ctx, c, []int{0}, []int{1}, op, 0) })
		defer blocking.Wait()
		defer close(refused)
		<-inOp
		return isFault(coll.PlanBarrier(c).Start(ctx).Wait(), coll.ErrArgument, "another goroutine is in a collective", []int{0})
	})
}
