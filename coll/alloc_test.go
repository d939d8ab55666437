//go:build !race

package coll_test

import (
	"context"
	"errors"
	"testing"

	"github.com/allfold/allfold/coll"
)

// noAllocation checks the call that prepare returns, counting on all ranks at once.
func noAllocation(t *testing.T, name string, p int, prepare func(context.Context, *coll.Comm) func() error) {
	const calls = 50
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
		if c.Rank() > 0 {
			for range 1 + calls { // AllocsPerRun warms up once
				again()
			}
		} else if allocs := testing.AllocsPerRun(calls, again); allocs > 0 {
			t.Errorf("%s: %v allocations a call", name, allocs)
		}
		return errors.Join(err, coll.Barrier(ctx, c))
	})
}

func TestAllreduceDoesNotAllocate(t *testing.T) {
	for _, n := range []int{2, 100, 10_000} {
		noAllocation(t, "Allreduce", 3, func(ctx context.Context, c *coll.Comm) func() error {
			x := make([]float64, n)
			return func() error { return coll.Allreduce(ctx, c, x, x, sum) }
		})
	}
	noAllocation(t, "AllreduceValue", 3, func(ctx context.Context, c *coll.Comm) func() error {
		return func() error { _, err := coll.AllreduceValue(ctx, c, 1, sum); return err }
	})
}
