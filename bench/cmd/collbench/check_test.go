package main

import (
	"cmp"
	"context"
	"fmt"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

// runCheck checks a case on goroutines. With idle, it checks a loop that makes no call.
func runCheck(ctx context.Context, collective string, ranks, bytes int, idle bool) error {
	return coll.Run(ctx, ranks, func(ctx context.Context, c *coll.Comm) error {
		t := &trial[float64]{
			options: options{collective: collective, layout: "contiguous"},
			c:       c, op: kernels.Sum[float64](), otherOp: kernels.Max[float64](), value: plain[float64],
		}
		t.allocate(bytes)
		run, _ := t.calls(ctx)
		if idle {
			run = func(int) error { return nil }
		}
		pattern := t.pattern(c.Rank())
		return cmp.Or(fill(t.dst, pattern), fill(t.src, pattern), t.check(ctx, run))
	})
}

func TestEveryCasePassesItsCheck(t *testing.T) {
	for _, collective := range collectives {
		for ranks := 1; ranks <= 3; ranks++ {
			for _, bytes := range []int{0, 16, 64, 4 << 10, 100_000} {
				t.Run(fmt.Sprintf("%s/ranks=%d/bytes=%d", collective, ranks, bytes), func(t *testing.T) {
					if err := runCheck(t.Context(), collective, ranks, bytes, false); err != nil {
						t.Error(err)
					}
				})
			}
		}
	}
}

func TestCheckNoticesAMissingCall(t *testing.T) {
	for _, collective := range []string{"allreduce", "allreduce-fresh", "iallreduce", "halo", "reducescatter", "alltoall", "allgather", "scatter", "bcast"} {
		if runCheck(t.Context(), collective, 2, 64, true) == nil {
			t.Errorf("%s passed without a call", collective)
		}
	}
}
