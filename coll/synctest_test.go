package coll_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// inBubbles runs rank on two and on eight goroutines, each world in a bubble of its own.
// The first spins where there are two CPUs, and the second takes turns.
func inBubbles(t *testing.T, rank func(ctx context.Context, c *coll.Comm) error) {
	for _, n := range []int{2, 8} {
		t.Run(fmt.Sprint(n, " ranks"), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				if err := coll.Run(t.Context(), n, rank); err != nil {
					t.Error(err)
				}
			})
		})
	}
}

func wantElapsed(start time.Time, least, most time.Duration) error {
	if took := time.Since(start); took < least || took > most {
		return fmt.Errorf("it took %v; want %v to %v", took, least, most)
	}
	return nil
}

func TestBubbleBarrierWaitsForASleeper(t *testing.T) {
	inBubbles(t, func(ctx context.Context, c *coll.Comm) error {
		start := time.Now()
		if c.Rank() == 1 {
			time.Sleep(time.Second)
		}
		if err := coll.Barrier(ctx, c); err != nil {
			return err
		}
		return wantElapsed(start, time.Second, time.Second)
	})
}

func TestBubbleRequests(t *testing.T) {
	waits := map[string]func(*coll.Request){
		"Wait":    func(r *coll.Request) { r.Wait() },
		"WaitAny": func(r *coll.Request) { coll.WaitAny(nil, r) },
		"Done":    func(r *coll.Request) { <-r.Done() },
		"nothing": func(*coll.Request) { time.Sleep(time.Minute) },
	}
	for name, wait := range waits {
		for _, length := range []int{1, 1 << 17} {
			t.Run(fmt.Sprint(name, " of ", length), func(t *testing.T) {
				inBubbles(t, func(ctx context.Context, c *coll.Comm) error {
					src, dst, want := make([]int, length), make([]int, length), make([]int, length)
					for i := range src {
						src[i] = i + c.Rank()
						want[i] = i*c.Size() + c.Size()*(c.Size()-1)/2
					}
					time.Sleep(time.Duration(c.Rank()) * time.Second)
					r := coll.PlanAllreduce(c, dtype.Slice(dst), dtype.Slice(src), kernels.Sum[int]()).Start(ctx)
					wait(r)
					if err := r.Wait(); err != nil {
						return err
					}
					if !slices.Equal(dst, want) {
						return errors.New("the sums are wrong")
					}
					return nil
				})
			})
		}
	}
}

func TestBubbleDeadlines(t *testing.T) {
	calls := map[string]func(context.Context, *coll.Comm) error{
		"Barrier": func(ctx context.Context, c *coll.Comm) error { return coll.Barrier(ctx, c) },
		"Recv": func(ctx context.Context, c *coll.Comm) error {
			_, err := coll.Recv(ctx, c, make([]int, 1), 0, 0)
			return err
		},
		"a request": func(ctx context.Context, c *coll.Comm) error {
			r := coll.PlanBarrier(c).Start(ctx)
			<-r.Done()
			return r.Wait()
		},
	}
	for name, call := range calls {
		t.Run(name, func(t *testing.T) {
			inBubbles(t, func(ctx context.Context, c *coll.Comm) error {
				if c.Rank() == 0 {
					time.Sleep(time.Minute)
					return nil
				}
				start := time.Now()
				ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
				defer cancel()
				if err := call(ctx, c); !errors.Is(err, context.DeadlineExceeded) {
					return fmt.Errorf("got %v; want the deadline's error", err)
				}
				return wantElapsed(start, 5*time.Second, 5*time.Second)
			})
		})
	}
}

func TestBubbleSurvivorsShrink(t *testing.T) {
	inBubbles(t, func(ctx context.Context, c *coll.Comm) error {
		if c.Rank() == 0 {
			time.Sleep(time.Second)
			return nil
		}
		if err := coll.Barrier(ctx, c); !errors.Is(err, coll.ErrPeerLost) {
			return fmt.Errorf("got %v; want ErrPeerLost", err)
		}
		rest, err := c.Shrink(ctx)
		if err != nil {
			return err
		}
		if rest.Size() != c.Size()-1 {
			return fmt.Errorf("%d of %d ranks survive", rest.Size(), c.Size())
		}
		return errors.Join(coll.Barrier(ctx, rest), rest.Close())
	})
}
