package coll_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

// patience turns a hang into a failure. No test expects to reach it.
const patience = 2 * time.Minute

type rankFunc = func(context.Context, *coll.Comm) error

// run runs n ranks, all of which must succeed.
func run(t *testing.T, n int, rank rankFunc, opts ...coll.WorldOption) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	if err := coll.Run(ctx, n, rank, opts...); err != nil {
		t.Fatalf("%d ranks: %v", n, err)
	}
}

// outcomes returns what each of n ranks returned.
func outcomes(t *testing.T, n int, rank rankFunc) []error {
	t.Helper()
	errs := make([]error, n)
	run(t, n, func(ctx context.Context, c *coll.Comm) error {
		errs[c.Rank()] = rank(ctx, c)
		return nil
	})
	return errs
}

// isFault checks an error's kind, a part of its text and, unless ranks is nil, whom it blames.
func isFault(err, kind error, text string, ranks []int) error {
	e, ok := errors.AsType[*coll.Error](err)
	if !ok || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) || ranks != nil && !slices.Equal(e.Ranks, ranks) {
		return fmt.Errorf("got %#v (%v); want %v with %q and ranks %v", err, err, kind, text, ranks)
	}
	return nil
}

func wantFaults(t *testing.T, errs []error, kind error, text string, ranks []int) {
	t.Helper()
	for rank, err := range errs {
		if err := isFault(err, kind, text, ranks); err != nil {
			t.Errorf("rank %d: %v", rank, err)
		}
	}
}

func equal[T comparable](got, want []T) error {
	if len(got) != len(want) {
		return fmt.Errorf("got %d elements, want %d", len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			return fmt.Errorf("element %d of %d is %v, want %v", i, len(got), got[i], want[i])
		}
	}
	return nil
}

func series[T any](n int, at func(i int) T) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = at(i)
	}
	return s
}

// affine is the map x -> A*x + B. Composing them is associative but not commutative.
type affine struct{ A, B uint64 }

func compose(l, r affine) affine { return affine{l.A * r.A, l.A*r.B + l.B} }

var (
	composeOp = kernels.NewOp(kernels.Noncommutative, compose)
	sum       = kernels.Sum[float64]()
)

// serial folds the contributions of ranks [0, p) to position i.
func serial[T any](p, i int, input func(rank, i int) T, op func(l, r T) T) T {
	result := input(0, i)
	for rank := 1; rank < p; rank++ {
		result = op(result, input(rank, i))
	}
	return result
}
