package coll_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/allfold/allfold/coll"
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
