package coll_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// hasMembers checks the world ranks of c's group or, for an intercommunicator, of the other.
func hasMembers(ctx context.Context, c *coll.Comm, want ...int) error {
	got := make([]int, len(want))
	return errors.Join(coll.Allgather(ctx, c, got, []int{c.WorldRank()}), equal(got, want))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSplit(t *testing.T) {
	run(t, 6, func(ctx context.Context, c *coll.Comm) error {
		part := must(c.Split(ctx, []int{7, 0, 7, coll.Undefined, 7, 0}[c.Rank()], []int{5, 0, -1, 0, 5, 0}[c.Rank()]))
		c.Close()
		if part == nil {
			return errors.Join(equal([]int{c.Rank()}, []int{3}), part.Close())
		}
		return hasMembers(ctx, must(part.Dup(ctx)), [][]int{{2, 0, 4}, {1, 5}}[c.Rank()%2]...)
	})
}

func TestIntercommunicators(t *testing.T) {
	groups := [][]int{{3, 1}, {4, 2, 0}}
	run(t, 5, func(ctx context.Context, c *coll.Comm) error {
		side := 1 - c.Rank()%2
		inter := must(must(c.SplitInter(ctx, side, -c.Rank())).Dup(ctx))
		x, result := []int{[][]int{{1, 2}, {10, 20, 30}}[side][inter.Rank()]}, []int{0}
		err := errors.Join(
			coll.PlanAllreduce(inter, dtype.Slice(result), dtype.Slice(x), kernels.Sum[int]()).Start(ctx).Wait(), equal(result, []int{[]int{60, 3}[side]}),
			inter.Local().Close(), hasMembers(ctx, inter.Local(), groups[side]...), hasMembers(ctx, inter, groups[1-side]...),
			hasMembers(ctx, must(inter.Merge(ctx)), 3, 1, 4, 2, 0))

		counts := [][]int{{4, 2}, {1, 0, 5}}[side]
		want := [][][]int{{{30, 60, 90, 120}, {150, 180}}, {{2}, {}, {4, 6, 8, 10, 12}}}[side][inter.Rank()]
		block := make([]int, len(want))
		err = errors.Join(err, coll.ReduceScatter(ctx, inter, block, series(6, func(i int) int { return (i + 1) * (1 + 9*side) }), counts, kernels.Sum[int]()), equal(block, want))

		if pair := must(inter.Split(ctx, inter.Rank(), 0)); inter.Rank() < 2 {
			got := []int{0}
			status := must(coll.Sendrecv(ctx, pair, got, coll.AnySource, []int{c.Rank()}, 0, 9))
			return errors.Join(err, equal([]int{got[0], status.Source}, []int{groups[1-side][inter.Rank()], 0}))
		} else if pair != nil {
			return errors.New("a color on one side only gave a communicator")
		}
		return err
	})
}

func TestBlocksBetweenGroupsMustFit(t *testing.T) {
	// Each rank passes the lengths of its src and its dst.
	for text, lens := range map[string][2][2]int{
		"rank 1: Alltoall of 5 int; rank 0: Alltoall of 4 int":              {{4, 4}, {5, 5}},
		"rank 1: Alltoall of 5000 int; rank 0: Alltoall of 4 int":           {{4, 4}, {5000, 5000}},
		"rank 1: Alltoall of 5 int out and 4 in; rank 0: Alltoall of 4 int": {{4, 4}, {5, 4}},
		"rank 1: Alltoall of int, sending 5 elements to rank 0; ":           {{4, 3}, {5, 4}},
	} {
		errs := outcomes(t, 2, func(ctx context.Context, c *coll.Comm) error {
			inter, mine := must(c.SplitInter(ctx, c.Rank(), 0)), lens[c.Rank()]
			return cmp.Or(coll.Alltoall(ctx, inter, make([]int, mine[1]), make([]int, mine[0])), coll.Barrier(ctx, inter))
		})
		wantFaults(t, errs, coll.ErrMismatch, text, []int{0, 1})
	}
}

func TestRequestAdvancesByItself(t *testing.T) {
	// Beside busy programs a Barrier can take a time slice, so the patience is for each of them.
	ctx, cancel := context.WithCancel(t.Context())
	watchdog := time.AfterFunc(patience, cancel)
	defer watchdog.Stop()
	finished := make(chan struct{})
	err := coll.Run(ctx, 2, func(ctx context.Context, c *coll.Comm) error {
		x := slices.Repeat([]float64{1}, 100_000)
		held := coll.PlanAllreduce(must(c.Dup(ctx)), dtype.Slice(x), dtype.Slice(x), sum, coll.WithAlgorithm(coll.Ring))
		var request *coll.Request
		if c.Rank() == 0 {
			request = held.Start(ctx)
		}
		for i := range 70_000 { // more than a 16-bit sequence number holds
			if err := coll.Barrier(ctx, c); err != nil {
				return fmt.Errorf("after %d: %w", i, err)
			}
			watchdog.Reset(patience)
		}
		if c.Rank() == 0 {
			<-finished
			return errors.Join(coll.WaitAll(nil, request), equal(x[:1], []float64{2}))
		}
		defer close(finished)
		return held.Run(ctx)
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestPointToPoint(t *testing.T) {
	run(t, 3, func(ctx context.Context, c *coll.Comm) error {
		ring := []int{c.Rank()}
		must(coll.Sendrecv(ctx, c, ring, (c.Rank()+2)%3, ring, (c.Rank()+1)%3, 1))
		err := equal(ring, []int{(c.Rank() + 2) % 3})
		switch c.Rank() {
		case 0:
			return errors.Join(err, coll.Send(ctx, c, ring, coll.ProcNull, 0))
		case 1:
			return coll.WaitAll(series(5, func(i int) *coll.Request {
				return coll.PlanSend(c, dtype.Slice(slices.Repeat([]int{i}, i)), 2, 10+i%2).Start(ctx)
			})...)
		}
		cancelled, cancel := context.WithCancel(ctx)
		request := coll.PlanRecv(c, dtype.Slice(ring), 1, 99).Start(cancelled)
		cancel()
		err = errors.Join(err, isFault(request.Wait(), context.Canceled, "Recv", []int{2}))
		for _, next := range []struct{ tag, len int }{{11, 1}, {coll.AnyTag, 0}, {10, 2}, {coll.AnyTag, 3}, {10, 4}} {
			room := make([]int, 9)
			status := must(coll.Recv(ctx, c, room, coll.AnySource, next.tag))
			err = errors.Join(err, equal([]coll.Status{status}, []coll.Status{{Source: 1, Tag: 10 + next.len%2, Len: next.len}}), equal(room[:next.len], slices.Repeat([]int{next.len}, next.len)))
		}
		_, lost := coll.Recv(ctx, c, ring, coll.AnySource, coll.AnyTag)
		return errors.Join(err, isFault(lost, coll.ErrPeerLost, "nobody is left", []int{0, 1}))
	})
}

func TestSlicesOfUnknownLength(t *testing.T) {
	message := func(from, to int) []int16 { return slices.Repeat([]int16{int16(10*from + to)}, (from+2*to)%4) }
	run(t, 4, func(ctx context.Context, c *coll.Comm) error {
		me := c.Rank()
		err := equal(must(coll.BcastSlice(ctx, c, message(me, 0), 3)), message(3, 0))
		gathered := must(coll.AllgatherSlices(ctx, c, message(me, 1)))
		for from, got := range must(coll.AlltoallSlices(ctx, c, series(4, func(to int) []int16 { return message(me, to) }))) {
			err = errors.Join(err, equal(got, message(from, me)), equal(gathered[from], message(from, 1)))
		}
		return err
	})
}

func TestThousandRanks(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under emulation")
	}
	const p, mostBytesPerRank = 1000, 64 << 10
	for _, device := range []string{"on", "off"} {
		t.Setenv("ALLFOLD_DEVICE_COLLECTIVES", device)
		run(t, p, func(ctx context.Context, c *coll.Comm) error {
			c = must(c.Dup(ctx))
			x := series(40, func(i int) float64 { return float64(c.Rank() * i) })
			err := errors.Join(coll.Allreduce(ctx, c, x, x, sum), coll.Bcast(ctx, c, x, 7), equal(x, series(40, func(i int) float64 { return float64(i * p * (p - 1) / 2) })))
			err = errors.Join(err, coll.Barrier(ctx, c))
			if c.Rank() == 0 {
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				if memory.HeapAlloc > p*mostBytesPerRank {
					err = fmt.Errorf("%d bytes a rank", memory.HeapAlloc/p)
				}
			}
			return errors.Join(err, coll.Barrier(ctx, c))
		})
	}
}
