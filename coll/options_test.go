package coll_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

func allreduceWith(opts ...coll.Option) rankFunc {
	return func(ctx context.Context, c *coll.Comm) error {
		return errorOf(coll.AllreduceValue(ctx, c, 1, sum, opts...))
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestBadAveragesAndLabels(t *testing.T) {
	impostor := kernels.NewOp(kernels.Commutative, func(l, r float64) float64 { return l + r }).Named("Sum")
	for text, odd := range map[string]rankFunc{
		"the op is Max of float64": func(ctx context.Context, c *coll.Comm) error {
			return errorOf(coll.AllreduceValue(ctx, c, 1, kernels.Max[float64](), coll.Average()))
		},
		"the op is Sum of int": func(ctx context.Context, c *coll.Comm) error {
			return errorOf(coll.AllreduceValue(ctx, c, 1, kernels.Sum[int](), coll.Average()))
		},
		"needs kernels.Sum": func(ctx context.Context, c *coll.Comm) error {
			return errorOf(coll.AllreduceValue(ctx, c, 1, impostor, coll.Average()))
		},
		"only to a reduction":               func(ctx context.Context, c *coll.Comm) error { return coll.Barrier(ctx, c, coll.Average()) },
		"has 1025 bytes; the limit is 1024": allreduceWith(coll.Label(strings.Repeat("x", 1025))),
		`Bcast, labelled "weights": bad argument:`: func(ctx context.Context, c *coll.Comm) error {
			return coll.Bcast(ctx, c, []int{1}, 9, coll.Label("weights"))
		},
	} {
		wantFaults(t, outcomes(t, 3, oddOneOut(1, odd, barrier)), coll.ErrArgument, text, []int{1})
	}
}

func TestOptionsMustAgree(t *testing.T) {
	for text, calls := range map[string][2]rankFunc{
		`rank 1: Allreduce of 1 float64 with Sum, labelled "loss"; rank 0: Allreduce of 1 float64 with Sum, labelled "accuracy"`: {allreduceWith(coll.Label("loss")), allreduceWith(coll.Label("accuracy"))},
		`with Sum, averaged; rank 0: Allreduce of 1 float64 with Sum`:                                                            {allreduceWith(coll.Average()), allreduceWith()},
		"rank 1: BcastSlice; rank 0: Bcast of 1 int64": {
			func(ctx context.Context, c *coll.Comm) error { return errorOf(coll.BcastSlice[int](ctx, c, nil, 0)) },
			func(ctx context.Context, c *coll.Comm) error { return coll.Bcast(ctx, c, []int64{-1}, 0) },
		},
	} {
		wantFaults(t, outcomes(t, 2, oddOneOut(1, calls[0], calls[1])), coll.ErrMismatch, text, []int{0, 1})
	}
}

func TestOptionsDoNotOutliveTheirCall(t *testing.T) {
	run(t, 2, func(ctx context.Context, c *coll.Comm) error {
		if mean, err := coll.AllreduceValue(ctx, c, 3, sum, coll.Average(), coll.Label("mean")); err != nil || mean != 3 {
			return errors.Join(err, equal([]float64{mean}, []float64{3}))
		}
		total, err := coll.AllreduceValue(ctx, c, 3, sum)
		return errors.Join(err, equal([]float64{total}, []float64{6}))
	})
}

func TestErrorsShowTheLabel(t *testing.T) {
	leave := func(context.Context, *coll.Comm) error { return nil }
	for _, call := range []rankFunc{
		allreduceWith(coll.Label("step 7")),
		func(ctx context.Context, c *coll.Comm) error {
			return errorOf(coll.Recv(ctx, c, []int{0}, 1, 0, coll.Label("step 7")))
		},
	} {
		wantFaults(t, outcomes(t, 2, oddOneOut(1, leave, call))[:1], coll.ErrPeerLost, `labelled "step 7"`, []int{1})
		wantFaults(t, outcomes(t, 2, oddOneOut(1, leave, func(ctx context.Context, c *coll.Comm) error {
			ctx, cancel := context.WithDeadline(ctx, time.Time{})
			defer cancel()
			return call(ctx, c)
		}))[:1], nil, `labelled "step 7"`, nil)
	}
}
