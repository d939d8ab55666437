package coll_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
)

func planNeighbors(c *coll.Comm, n int, from, to []int) *coll.Plan {
	view := func(int) dtype.View[int32] { return dtype.Slice(make([]int32, n)) }
	return coll.PlanNeighborAlltoallv(c, series(len(from), view), from, series(len(to), view), to)
}

// No call follows the exchange. Rank 0 has a block that nobody receives, and must be told.
func TestBlockThatIsNotAwaited(t *testing.T) {
	for name, test := range map[string]struct{ from, to [2][]int }{
		"to a rank with no neighbours": {to: [2][]int{{1}, nil}},
		"to a rank that only sends":    {from: [2][]int{{1}, nil}, to: [2][]int{{1}, {0}}},
		"both only send":               {to: [2][]int{{1}, {0}}},
		"one too many":                 {from: [2][]int{nil, {0}}, to: [2][]int{{1, 1}, nil}},
		"one too many, both ways":      {from: [2][]int{{1}, {0}}, to: [2][]int{{1, 1}, {0}}},
		"to itself":                    {to: [2][]int{{0}, nil}},
		"one too many to itself":       {from: [2][]int{{0}, nil}, to: [2][]int{{0, 0}, nil}},
	} {
		for _, n := range []int{0, 4, 100_000} {
			errs := outcomes(t, 2, func(ctx context.Context, c *coll.Comm) error {
				return planNeighbors(c, n, test.from[c.Rank()], test.to[c.Rank()]).Run(ctx)
			})
			if !errors.Is(errs[0], coll.ErrMismatch) {
				t.Errorf("%s, %d elements: got %v; want ErrMismatch", name, n, errs)
			}
		}
	}
}

func TestReceiverDropsANeighborLater(t *testing.T) {
	errs := outcomes(t, 2, func(ctx context.Context, c *coll.Comm) error {
		plans := slices.Repeat([]*coll.Plan{planNeighbors(c, 4, nil, []int{1})}, 2)
		if c.Rank() == 1 {
			plans = []*coll.Plan{planNeighbors(c, 4, []int{0}, nil), planNeighbors(c, 4, nil, nil)}
		}
		if err := plans[0].Run(ctx); err != nil {
			t.Error(err)
		}
		return plans[1].Run(ctx)
	})
	if !errors.Is(errs[0], coll.ErrMismatch) {
		t.Errorf("got %v; want ErrMismatch", errs)
	}
}
