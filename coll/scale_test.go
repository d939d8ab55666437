package coll_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
)

// bytesPerRank returns what a whole job allocates, for each of its ranks.
func bytesPerRank(t *testing.T, ranks int, rank rankFunc) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run(t, ranks, rank)
	runtime.ReadMemStats(&after)
	return (after.TotalAlloc - before.TotalAlloc) / uint64(ranks)
}

// withoutFirst has rank 0 return at once.
func withoutFirst(others rankFunc) rankFunc {
	return oddOneOut(0, func(context.Context, *coll.Comm) error { return nil }, others)
}

// allMissOne has every rank but the last reach a deadline. They start their calls first, so none can be late.
func allMissOne(ranks int) rankFunc {
	var started, failed sync.WaitGroup
	started.Add(ranks - 1)
	failed.Add(ranks - 1)
	expired := &expiry{context.Background(), make(chan struct{})}
	return oddOneOut(ranks-1, func(context.Context, *coll.Comm) error {
		started.Wait()
		close(expired.done)
		failed.Wait()
		return nil
	}, func(_ context.Context, c *coll.Comm) error {
		defer failed.Done()
		request := coll.PlanBarrier(c).Start(expired)
		started.Done()
		return isFault(request.Wait(), context.DeadlineExceeded, "never arrived", []int{ranks - 1})
	})
}

// An expiry is a context whose deadline passes when done is closed.
type expiry struct {
	context.Context
	done chan struct{}
}

func (e *expiry) Done() <-chan struct{} { return e.done }

func (e *expiry) Err() error {
	select {
	case <-e.done:
		return context.DeadlineExceeded
	default:
		return nil
	}
}

func TestCostPerRankStaysLevel(t *testing.T) {
	always := func(rank rankFunc) func(int) rankFunc { return func(int) rankFunc { return rank } }
	for name, program := range map[string]func(ranks int) rankFunc{
		"Dup and Split": always(func(ctx context.Context, c *coll.Comm) error {
			half := must(must(c.Dup(ctx)).Split(ctx, c.Rank()%2, -c.Rank()))
			return equal([]int{half.Rank(), half.Size()}, []int{(c.Size() - 1 - c.Rank()) / 2, c.Size() / 2})
		}),
		"Shrink": always(withoutFirst(func(ctx context.Context, c *coll.Comm) error {
			shrunk := must(c.Shrink(ctx))
			return equal([]int{shrunk.Rank(), shrunk.Size()}, []int{c.Rank() - 1, c.Size() - 1})
		})),
		"revoking": always(func(_ context.Context, c *coll.Comm) error {
			return isFault(barrier(context.Context(nil), c), coll.ErrArgument, "ctx is nil", nil)
		}),
		"a deadline": allMissOne,
		"AnySource": always(func(ctx context.Context, c *coll.Comm) error {
			if c.Rank() == 0 {
				time.Sleep(60 * time.Millisecond) // so that the others have inquired
				return coll.WaitAll(series(c.Size()-1, func(i int) *coll.Request {
					return coll.PlanSend(c, dtype.View[int]{}, i+1, 0).Start(ctx)
				})...)
			}
			_, err := coll.Recv[int](ctx, c, nil, coll.AnySource, 0)
			return err
		}),
	} {
		if few, many := bytesPerRank(t, 64, program(64)), bytesPerRank(t, 1024, program(1024)); many > 2*few {
			t.Errorf("%s: %d bytes a rank on 64 ranks, and %d on 1,024", name, few, many)
		}
	}
}

func TestFailurePassesDownAChain(t *testing.T) {
	gaveUp := errors.New("gave up")
	err := coll.Run(t.Context(), 64, oddOneOut(0, func(context.Context, *coll.Comm) error { return gaveUp }, func(ctx context.Context, c *coll.Comm) error {
		_, err := coll.Recv[int](ctx, c, nil, c.Rank()-1, 0)
		wantFaults(t, []error{err}, coll.ErrPeerLost, "failed", []int{c.Rank() - 1})
		return err
	}))
	wantFaults(t, []error{err}, gaveUp, "", []int{0})
}

func TestAnySourceLearnsOfADeath(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var failed sync.WaitGroup
		failed.Add(7)
		coll.Run(t.Context(), 8, oddOneOut(5, func(context.Context, *coll.Comm) error {
			time.Sleep(60 * time.Millisecond) // so that the others have inquired
			return errors.New("gave up")
		}, func(ctx context.Context, c *coll.Comm) error {
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			_, err := coll.Recv[int](ctx, c, nil, coll.AnySource, 0)
			wantFaults(t, []error{err}, coll.ErrPeerLost, "rank 5 failed", []int{5})
			failed.Done()
			failed.Wait()
			return nil
		}))
	})
}
