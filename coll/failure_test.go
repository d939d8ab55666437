package coll_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

func allreduce[T any](n int, op kernels.Op[T]) rankFunc {
	return func(ctx context.Context, c *coll.Comm) error {
		return coll.Allreduce(ctx, c, make([]T, n), make([]T, n), op)
	}
}

func barrier(ctx context.Context, c *coll.Comm) error { return coll.Barrier(ctx, c) }

// oddOneOut has one rank do something else than the others.
func oddOneOut(rank int, odd, usual rankFunc) rankFunc {
	return func(ctx context.Context, c *coll.Comm) error {
		if c.Rank() == rank {
			return odd(ctx, c)
		}
		return usual(ctx, c)
	}
}

func TestDisagreement(t *testing.T) {
	for text, odd := range map[string]rankFunc{
		"Allreduce of 9 float64 with Sum":                       allreduce(9, sum),
		"Allreduce of 0 float64 with Sum":                       allreduce(0, sum),
		"Allreduce of 100000 float64 with Sum":                  allreduce(100_000, sum),
		"Allreduce of 8 float64 with Max":                       allreduce(8, kernels.Max[float64]()),
		"Allreduce of 8 int64 with Sum":                         allreduce(8, kernels.Sum[int64]()),
		"Allreduce of 8 float64 with an unnamed commutative op": allreduce(8, sum.Named("")),
		"Barrier": barrier,
	} {
		errs := outcomes(t, 3, oddOneOut(2, odd, allreduce(8, sum)))
		wantFaults(t, errs, coll.ErrMismatch, "rank 2: "+text+"; rank ", nil)
		wantFaults(t, errs, coll.ErrMismatch, ": Allreduce of 8 float64 with Sum", nil)
	}
}

func TestBadArgumentFailsEveryRank(t *testing.T) {
	type record struct{ Inner [2]struct{ Name string } }
	x := series(9, func(i int) float64 { return float64(i) })
	with := func(dst, src []float64, op kernels.Op[float64]) rankFunc {
		return func(ctx context.Context, c *coll.Comm) error { return coll.Allreduce(ctx, c, dst, src, op) }
	}
	for text, odd := range map[string]rankFunc{
		"dst has 9 elements and src 8":    with(x, make([]float64, 8), sum),
		"dst overlaps src":                with(x[:8], x[1:], sum),
		"zero Op":                         with(x, x, kernels.Op[float64]{}),
		"Inner[0].Name is of type string": allreduce(8, kernels.NewOp(0, func(l, _ record) record { return l })),
		"ctx is nil":                      func(_ context.Context, c *coll.Comm) error { return barrier(context.Context(nil), c) },
	} {
		wantFaults(t, outcomes(t, 3, oddOneOut(1, odd, allreduce(8, sum))), coll.ErrArgument, text, []int{1})
	}
	if err := equal(x, series(9, func(i int) float64 { return float64(i) })); err != nil {
		t.Error(err)
	}
	for _, err := range []error{
		coll.Barrier(t.Context(), nil), coll.Barrier(t.Context(), new(coll.Comm)),
		coll.Run(t.Context(), 0, barrier), coll.Run(t.Context(), 1<<30, barrier), coll.Run(t.Context(), 1, nil),
	} {
		if !errors.Is(err, coll.ErrArgument) {
			t.Errorf("got %v, want ErrArgument", err)
		}
	}
}

func TestRankThatEndsIsLost(t *testing.T) {
	gaveUp := errors.New("gave up")
	for text, end := range map[string]rankFunc{
		"rank 1: gave up":              func(context.Context, *coll.Comm) error { return gaveUp },
		"rank 1: panic: gave up":       func(context.Context, *coll.Comm) error { panic(gaveUp) },
		"rank 1: its goroutine exited": func(context.Context, *coll.Comm) error { runtime.Goexit(); return nil },
		"rank 1 has returned":          func(context.Context, *coll.Comm) error { return nil },
	} {
		first := coll.Run(t.Context(), 3, oddOneOut(1, end, func(ctx context.Context, c *coll.Comm) error {
			errs := []error{allreduce(5000, sum)(ctx, c), barrier(ctx, c)}
			wantFaults(t, errs, coll.ErrPeerLost, "rank 1", []int{1})
			return errs[0]
		}))
		wantFaults(t, []error{first}, nil, text, []int{1})
	}
}

func TestDeadlineNamesTheMissing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		missing := []int{2, 4}
		var arrived, failed sync.WaitGroup
		arrived.Add(3)
		failed.Add(3)
		run(t, 5, func(ctx context.Context, c *coll.Comm) error {
			if slices.Contains(missing, c.Rank()) {
				failed.Wait()
				return isFault(barrier(ctx, c), context.DeadlineExceeded, "", missing)
			}
			defer failed.Done()
			arrived.Done()
			arrived.Wait()
			ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
			defer cancel()
			return isFault(barrier(ctx, c), context.DeadlineExceeded, "ranks 2, 4 never arrived", missing)
		})
	})
}

// Under the race detector, writing to the buffers at once shows any late access to them.
func TestFailedCallReturnsItsBuffers(t *testing.T) {
	for text, interrupt := range map[string]func(cancel func()){
		"context canceled": func(cancel func()) { cancel() },
		"panic: in the op": func(func()) { panic("in the op") },
	} {
		folding, hasBegun := context.WithCancel(t.Context()) // or the others might take rank 2's share
		wantFaults(t, outcomes(t, 4, func(ctx context.Context, c *coll.Comm) error {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			x := make([]int64, 1<<20) // with half the bytes, the call could end before it next looks at its context
			err := coll.Allreduce(ctx, c, x, x, kernels.NewSliceOp(kernels.Commutative, func(dst, left, _ []int64) {
				if c.Rank() == 2 {
					hasBegun()
					interrupt(cancel)
				}
				<-folding.Done()
				copy(dst, left)
			}))
			clear(x)
			return err
		}), nil, text, []int{2})
		hasBegun()
	}
}
