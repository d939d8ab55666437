//go:build !race

package coll_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
)

// noAllocation checks the call that prepare returns, counting on all ranks at once.
// One clean batch will do: when the machine stalls, ranks ask after each other, and that allocates.
func noAllocation(t *testing.T, name string, p int, prepare func(context.Context, *coll.Comm) func() error) {
	const calls, batches = 20, 5
	run(t, p, func(ctx context.Context, c *coll.Comm) (err error) {
		call := prepare(ctx, c)
		again := func() {
			if failure := call(); failure != nil {
				err = failure
			}
		}
		for range calls {
			again()
		}
		var allocs [1]float64
		for range batches {
			if c.Rank() == 0 {
				allocs[0] = testing.AllocsPerRun(calls, again)
			} else {
				for range 1 + calls { // AllocsPerRun warms up once
					again()
				}
			}
			err = errors.Join(err, coll.Bcast(ctx, c, allocs[:], 0))
			if err != nil || allocs[0] == 0 {
				return err
			}
		}
		if c.Rank() == 0 {
			t.Errorf("%s: every batch allocates, the last %v times a call", name, allocs[0])
		}
		return nil
	})
}

func TestCallsDoNotAllocate(t *testing.T) {
	const p = 4
	for _, device := range []string{"true", "false"} {
		t.Setenv("ALLFOLD_DEVICE_COLLECTIVES", device)
		for _, n := range []int{1, 25, 20_000} {
			noAllocation(t, fmt.Sprint("device ", device, ", blocks of ", n), p, func(ctx context.Context, c *coll.Comm) func() error {
				return everyCall(ctx, c, n)
			})
		}
	}
}

func everyCall(ctx context.Context, c *coll.Comm, n int) func() error {
	p := c.Size()
	a, b, one := make([]float64, p*n), make([]float64, p*n), make([]float64, n)
	as, bs := slices.Collect(slices.Chunk(a, n)), slices.Collect(slices.Chunk(b, n))
	strided := dtype.NewView(make([]float64, 2*n), 0, n, dtype.Resized(dtype.Elem(), 0, 2))
	next, previous := (c.Rank()+1)%p, (c.Rank()+p-1)%p
	grid, _ := coll.NewGrid(p, []int{0, 0, 1}, []bool{true, false, true})
	plans := []*coll.Plan{
		coll.PlanAllreduce(c, strided, strided, sum), coll.PlanAllgather(c, dtype.Slice(a), strided, coll.WithAlgorithm(coll.Ring)),
		coll.PlanSendrecv(c, strided, previous, strided, next, 0),
		coll.PlanHalo(c, grid, make([]float64, 9*(n+2)), []int{3, 3, n + 2}, 1),
		coll.PlanNeighborAlltoallv(c, []dtype.View[float64]{strided}, []int{previous}, []dtype.View[float64]{dtype.Slice(one)}, []int{next}),
	}
	return func() error {
		_, valueErr := coll.AllreduceValue(ctx, c, 1, sum)
		_, ringErr := coll.Sendrecv(ctx, c, a, previous, b, next, 0)
		return errors.Join(valueErr, ringErr, plans[0].Run(ctx), plans[1].Run(ctx), plans[2].Run(ctx), plans[3].Run(ctx), plans[4].Run(ctx),
			coll.Barrier(ctx, c), coll.Allreduce(ctx, c, a, a, sum), coll.Allreduce(ctx, c, a, b, sum, coll.Reproducible()),
			coll.Reduce(ctx, c, a, b, sum, 1), coll.ReduceScatter(ctx, c, one, a, []int{n, n, n, n}, sum),
			coll.Scan(ctx, c, a, b, sum), coll.Exscan(ctx, c, a, b, sum), coll.Bcast(ctx, c, a, 2),
			coll.Scatter(ctx, c, one, a, 0), coll.Gather(ctx, c, a, one, 3), coll.Allgather(ctx, c, a, one), coll.Alltoall(ctx, c, a, a),
			coll.Scatterv(ctx, c, one, as, 1), coll.Gatherv(ctx, c, as, one, 0), coll.Allgatherv(ctx, c, as, one), coll.Alltoallv(ctx, c, as, bs))
	}
}
