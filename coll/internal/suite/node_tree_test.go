//go:build linux

package suite

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

// More than eight ranks of a host meet in a tree of groups of eight.

const groupSize = 8

func init() {
	programs["tree"] = joined(func(ctx context.Context, c *coll.Comm) error { return treeSuite(ctx, c, rankSignals()) })
	programs["death in a tree"] = joined(deathInTree)
}

func treeSuite(ctx context.Context, c *coll.Comm, s signals) error {
	for _, check := range []func(context.Context, *coll.Comm, signals) error{groupedSums, shortSums, mismatchesInTree, lateInTree, absentInTree, startedInTree} {
		if err := check(ctx, c, s); err != nil {
			return err
		}
	}
	return nil
}

func TestTreeOnGoroutines(t *testing.T) {
	for _, size := range treeSizes {
		s := signals(t.TempDir())
		runRanks(t, size, func(ctx context.Context, c *coll.Comm) error { return treeSuite(ctx, c, s) })
	}
}

// processTreeSizes leaves out the one that takes seconds, under -short.
func processTreeSizes() []int {
	if testing.Short() {
		return treeSizes[:2]
	}
	return treeSizes
}

func TestTreeOnProcesses(t *testing.T) {
	for _, size := range processTreeSizes() {
		succeed(t, newJob(t, "tree", size, "TEST_READY="+t.TempDir()).startAll(size)...)
	}
}

// shortSums has lengths for each way that a tree takes. Their sums are exact in float32.
func shortSums(ctx context.Context, c *coll.Comm, _ signals) error {
	for _, n := range []int{1, 13, 257} {
		for _, name := range []string{"Allreduce", "Reduce", "Scan", "Exscan"} {
			for _, opts := range [][]coll.Option{nil, {coll.Average()}} {
				if err := cmp.Or(bfloat16.roundsOnce(ctx, c, name, n, opts), single.roundsOnce(ctx, c, name, n, opts)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (f format[T]) roundsOnce(ctx context.Context, c *coll.Comm, name string, n int, opts []coll.Option) error {
	got, operands, err := reduceBy(ctx, c, name, testkit.Numbered(n, func(i int) T { return f.input(c.Rank(), i) }), opts...)
	ranks, nodes := testkit.Numbered(operands, func(rank int) int { return rank }), make([]int, c.Size())
	for i := 0; i < n && operands > 0 && err == nil; i++ {
		if want := f.acceptable(summation{average: opts != nil}, ranks, nodes, i)[0]; got[i] != want {
			err = fmt.Errorf("%s of %d %T, average %v: rank %d has %v at %d, want %v", name, n, want, opts != nil, c.Rank(), got[i], i, want)
		}
	}
	return err
}

// reduceBy sums with a collective, and says how many ranks this one's result is of.
func reduceBy[T kernels.Number](ctx context.Context, c *coll.Comm, name string, src []T, opts ...coll.Option) (dst []T, operands int, err error) {
	dst, sum, last := make([]T, len(src)), kernels.Sum[T](), c.Size()-1
	switch name {
	case "Reduce":
		return dst, c.Size() * (c.Rank() / last), coll.Reduce(ctx, c, dst, src, sum, last, opts...)
	case "Scan":
		return dst, c.Rank() + 1, coll.Scan(ctx, c, dst, src, sum, opts...)
	case "Exscan":
		return dst, c.Rank(), coll.Exscan(ctx, c, dst, src, sum, opts...)
	}
	return dst, c.Size(), coll.Allreduce(ctx, c, dst, src, sum, opts...)
}

// inexact has all of its bits in use, and many magnitudes, so each grouping rounds a sum differently.
func inexact(rank, i int) float64 {
	x := testkit.Scramble(rank*1009 + i)
	return math.Ldexp(math.Sin(float64(x)), x%8)
}

func serialSum(xs []float64) (sum float64) {
	for _, x := range xs {
		sum += x
	}
	return sum
}

func groupedSum(xs []float64) float64 {
	if len(xs) <= groupSize {
		return serialSum(xs)
	}
	var sums []float64
	for group := range slices.Chunk(xs, groupSize) {
		sums = append(sums, serialSum(group))
	}
	return groupedSum(sums)
}

// inOrder has the ranks start a plan one after another.
func inOrder(ctx context.Context, c *coll.Comm, order []int, plan *coll.Plan) error {
	turn := slices.Index(order, c.Rank())
	if turn > 0 {
		if _, err := coll.Recv[int](ctx, c, nil, order[turn-1], 0); err != nil {
			return err
		}
	}
	request := plan.Start(ctx)
	if turn+1 < len(order) {
		if err := coll.Send[int](ctx, c, nil, order[turn+1], 0); err != nil {
			return err
		}
	}
	return request.Wait()
}

// groupedSums checks the bits of an Allreduce, whichever rank comes last in each group.
func groupedSums(ctx context.Context, c *coll.Comm, _ signals) error {
	const longestShort = 128
	t := testkit.Seeded(nil, 1)
	for _, test := range []struct {
		n    int
		opts []coll.Option
		sum  func([]float64) float64
	}{
		{6, nil, groupedSum}, {longestShort, nil, groupedSum}, {longestShort + 1, nil, serialSum},
		{6, []coll.Option{coll.Reproducible()}, serialSum}, {longestShort, []coll.Option{coll.Reproducible()}, serialSum},
	} {
		src, got := testkit.Numbered(test.n, func(i int) float64 { return inexact(c.Rank(), i) }), make([]float64, test.n)
		want := testkit.Numbered(test.n, func(i int) float64 {
			return test.sum(testkit.Numbered(c.Size(), func(rank int) float64 { return inexact(rank, i) }))
		})
		plan := coll.PlanAllreduce(c, dtype.Slice(got), dtype.Slice(src), kernels.Sum[float64](), test.opts...)
		order := testkit.Numbered(c.Size(), func(rank int) int { return rank })
		for range 3 {
			clear(got)
			if err := inOrder(ctx, c, order, plan); err != nil {
				return err
			}
			if !slices.Equal(got, want) {
				return fmt.Errorf("%d elements with %d options, in the order %v: rank %d has %x, want %x", test.n, len(test.opts), order, c.Rank(), got, want)
			}
			for i := range order {
				j := t.Between(0, i)
				order[i], order[j] = order[j], order[i]
			}
		}
	}
	return nil
}

// onDup runs something that breaks its communicator.
func onDup(ctx context.Context, world *coll.Comm, run func(*coll.Comm) error) error {
	c, err := world.Dup(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := run(c); err != nil {
		return err
	}
	return coll.Barrier(ctx, world)
}

// mismatchesInTree has one rank, one group, and then one group of groups, differ from the rest.
func mismatchesInTree(ctx context.Context, world *coll.Comm, _ signals) error {
	for width := 1; width < world.Size(); width *= groupSize {
		isOdd := func(rank int) bool { return rank/width == 1 }
		for _, usual := range []int{3, 3000} {
			length := func(rank int) int { return map[bool]int{false: usual, true: 4}[isOdd(rank)] }
			err := onDup(ctx, world, func(c *coll.Comm) error {
				err := allreduce(ctx, c, length(c.Rank()), kernels.Sum[float64]())
				if wrong := blames(err, coll.ErrMismatch, ""); wrong != nil {
					return wrong
				}
				named := err.(*coll.Error).Ranks
				if len(named) != 2 || isOdd(named[0]) == isOdd(named[1]) {
					return fmt.Errorf("%v names ranks %v, but it is those from %d to %d that differ", err, named, width, 2*width-1)
				}
				text := func(rank int) string { return fmt.Sprintf("rank %d: Allreduce of %d float64", rank, length(rank)) }
				return cmp.Or(blames(err, coll.ErrMismatch, text(named[0])), blames(err, coll.ErrMismatch, text(named[1])))
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// suspects are the first rank, one within a group, and the last.
func suspects(size int) []int { return []int{0, size/2 + 1, size - 1} }

// lateInTree has rank 1 reach its deadline when all but one rank have started.
func lateInTree(ctx context.Context, world *coll.Comm, _ signals) error {
	for _, late := range suspects(world.Size()) {
		err := onDup(ctx, world, func(c *coll.Comm) error {
			if c.Rank() == late {
				return cmp.Or(coll.Barrier(ctx, world), coll.Barrier(ctx, world))
			}
			soon, expire := context.WithCancel(ctx)
			defer expire()
			request := coll.PlanBarrier(c).Start(expiry{soon})
			err := coll.Barrier(ctx, world)
			if c.Rank() == 1 {
				expire()
			}
			blame := blames(request.Wait(), context.DeadlineExceeded, fmt.Sprintf("rank %d never arrived", late), late)
			return cmp.Or(err, blame, coll.Barrier(ctx, world))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// absentInTree has one rank close instead of calling.
func absentInTree(ctx context.Context, world *coll.Comm, _ signals) error {
	for i, absent := range suspects(world.Size()) {
		err := onDup(ctx, world, func(c *coll.Comm) error {
			if err := coll.Barrier(ctx, world); err != nil || c.Rank() == absent {
				return cmp.Or(err, c.Close())
			}
			return blames(allreduce(ctx, c, 1+3000*(i%2), kernels.Sum[int]()), coll.ErrPeerLost, fmt.Sprint("rank ", absent), absent)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// startedInTree has the first rank of each group start a call, and then compute until the others have ended theirs.
func startedInTree(ctx context.Context, c *coll.Comm, s signals) error {
	for _, n := range []int{1, 3000} {
		x, ended := slices.Repeat([]int{c.Rank()}, n), fmt.Sprint("ended ", n, " ")
		request := coll.PlanAllreduce(c, dtype.Slice(x), dtype.Slice(x), kernels.Sum[int]()).Start(ctx)
		var err error
		if c.Rank()%groupSize == 0 {
			others := slices.DeleteFunc(testkit.Numbered(c.Size(), func(rank int) int { return rank }), func(rank int) bool { return rank%groupSize == 0 })
			computeWhile(func() { err = s.awaitRanks(ended, others...) })
		} else {
			time.Sleep(time.Duration(c.Rank()%3) * 5 * time.Millisecond) // so that some have parked
		}
		if err := cmp.Or(err, request.Wait(), s.raise(fmt.Sprint(ended, c.Rank()))); err != nil {
			return err
		}
		if want := c.Size() * (c.Size() - 1) / 2; x[n-1] != want {
			return fmt.Errorf("the sum is %d, want %d", x[n-1], want)
		}
	}
	return nil
}

// computeWhile keeps its goroutine busy, and out of the library, while another runs wait.
func computeWhile(wait func()) {
	var over atomic.Bool
	go func() {
		wait()
		over.Store(true)
	}()
	for !over.Load() {
		runtime.Gosched()
	}
}

// deathInTree has a process exit while the others wait for it.
func deathInTree(ctx context.Context, c *coll.Comm) error {
	victim := suspects(c.Size())[1]
	if err := coll.Barrier(ctx, c); err != nil {
		return blames(err, coll.ErrPeerLost, "", victim)
	}
	if c.Rank() == victim {
		time.Sleep(20 * time.Millisecond)
		os.Exit(0)
	}
	return blames(allreduce(ctx, c, 1, kernels.Sum[int]()), coll.ErrPeerLost, fmt.Sprint("rank ", victim), victim)
}

func TestDeathInATreeIsBlamedOnTheDead(t *testing.T) {
	for _, size := range processTreeSizes() {
		succeed(t, newJob(t, "death in a tree", size).startAll(size)...)
	}
}
