package coll_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

// similarCalls returns calls on three ranks that differ from another in one argument. Each checks its result.
func similarCalls(ctx context.Context, c *coll.Comm) []func(round int) error {
	input := func(round int) func(rank, i int) float64 {
		return func(rank, i int) float64 { return float64(3 * (round + 10*rank + i)) }
	}
	mine := func(n, round int) []float64 {
		return series(n, func(i int) float64 { return input(round)(c.Rank(), i) })
	}
	add := func(l, r float64) float64 { return l + r }
	allreduce := func(n int, op kernels.Op[float64], oracle func(l, r float64) float64, divisor float64, opts ...coll.Option) func(int) error {
		return func(round int) error {
			src, dst := mine(n, round), make([]float64, n)
			if round%2 == 0 {
				dst = src
			}
			err := coll.Allreduce(ctx, c, dst, src, op, opts...)
			return cmp.Or(err, equal(dst, series(n, func(i int) float64 { return serial(3, i, input(round), oracle) / divisor })))
		}
	}
	reduceScatter := func(counts []int, starts [3]int) func(int) error {
		return func(round int) error {
			dst := make([]float64, append(starts[1:], 6)[c.Rank()]-starts[c.Rank()])
			err := coll.ReduceScatter(ctx, c, dst, mine(6, round), counts, sum)
			return cmp.Or(err, equal(dst, series(len(dst), func(i int) float64 { return serial(3, starts[c.Rank()]+i, input(round), add) })))
		}
	}
	return []func(int) error{
		allreduce(2, sum, add, 1), allreduce(3, sum, add, 1), allreduce(2, sum, add, 3, coll.Average()),
		allreduce(2, kernels.Max[float64](), func(l, r float64) float64 { return max(l, r) }, 1),
		bcastOf[int16](ctx, c, 0), bcastOf[int16](ctx, c, 1), bcastOf[int64](ctx, c, 1),
		reduceScatter(nil, [3]int{0, 2, 4}), reduceScatter([]int{1, 2, 3}, [3]int{0, 1, 3}), reduceScatter([]int{3, 2, 1}, [3]int{0, 3, 5}),
		allreduce(2000, sum, add, 1), allreduce(2000, sum, add, 1, coll.WithAlgorithm(coll.Ring)),
	}
}

func bcastOf[T int16 | int64](ctx context.Context, c *coll.Comm, root int) func(int) error {
	return func(round int) error {
		of := func(rank int) []T { return series(4, func(i int) T { return T(round + 10*rank + i) }) }
		buf := of(c.Rank())
		err := coll.Bcast(ctx, c, buf, root)
		return cmp.Or(err, equal(buf, of(root)))
	}
}

func TestSimilarCallsInAnyOrder(t *testing.T) {
	run(t, 3, func(ctx context.Context, c *coll.Comm) (err error) {
		calls, random := similarCalls(ctx, c), rand.New(rand.NewPCG(1, 2))
		for round := 0; round < 1000 && err == nil; round++ {
			err = calls[random.IntN(len(calls))](round)
		}
		return err
	})
}

func TestCallsThatAlternateAreChosenForOnce(t *testing.T) {
	var logged bytes.Buffer
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	t.Setenv("ALLFOLD_DEBUG", "1")
	const different = 8
	run(t, 3, func(ctx context.Context, c *coll.Comm) (err error) {
		calls := similarCalls(ctx, c)
		for round := 0; round < 5*different && err == nil; round++ {
			err = calls[round%different](round)
		}
		return err
	})
	if got := strings.Count(logged.String(), "\n"); got != 3*different {
		t.Errorf("three ranks chose %d times for %d different calls:\n%s", got, different, &logged)
	}
}

func TestRepeatedCallsUseTheListOfTheRootAlone(t *testing.T) {
	run(t, 2, func(ctx context.Context, c *coll.Comm) (err error) {
		blocks, sent, back := [][]int{{0}, {0}}, []int{0}, []int{0}
		for round := 1; round < 5 && err == nil; round++ {
			sent[0] = 10*round + c.Rank()
			err = errors.Join(coll.Gatherv(ctx, c, blocks, sent, 0), coll.Scatterv(ctx, c, back, blocks, 0), equal(back, sent))
		}
		return err
	})
}

func TestKnownCallsInAnotherOrderMismatch(t *testing.T) {
	errs := outcomes(t, 3, func(ctx context.Context, c *coll.Comm) error {
		calls := similarCalls(ctx, c)
		return cmp.Or(calls[0](0), calls[3](0), calls[3*(c.Rank()/2)](0))
	})
	wantFaults(t, errs, coll.ErrMismatch, "rank 2: Allreduce of 2 float64 with Max", nil)
}

// The lists themselves stay the same, and only what they hold changes.
func TestRepeatedIrregularCallIsCheckedAgainIfABlockChanges(t *testing.T) {
	for name, change := range map[string]func(dsts, srcs [][]int){
		"a dst on another":       func(dsts, _ [][]int) { dsts[1] = dsts[0] },
		"a src on a dst":         func(dsts, srcs [][]int) { srcs[0] = dsts[1] },
		"own blocks that differ": func(dsts, _ [][]int) { dsts[0], dsts[1] = dsts[0][:1], dsts[1][:1] },
	} {
		run(t, 2, func(ctx context.Context, c *coll.Comm) error {
			me := c.Rank()
			dsts, srcs := [][]int{{0, 0}, {0, 0}}, [][]int{{me, 10}, {me, 11}}
			for range 3 {
				if err := errors.Join(coll.Alltoallv(ctx, c, dsts, srcs), equal(slices.Concat(dsts...), []int{0, 10 + me, 1, 10 + me})); err != nil {
					return err
				}
			}
			change(dsts, srcs)
			if err := coll.Alltoallv(ctx, c, dsts, srcs); !errors.Is(err, coll.ErrArgument) {
				t.Errorf("%s: rank %d got %v", name, me, err)
			}
			return nil
		})
	}
}
