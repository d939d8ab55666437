package fuzz

import (
	"math"
	"slices"
	"testing"

	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

// CI reruns these on each instruction set.
func TestScans(t *testing.T)         { testkit.Check(t, newArenas(t).scanProperty) }
func FuzzScans(f *testing.F)         { testkit.Fuzz(f, newArenas(f).scanProperty) }
func TestMonotoneScans(t *testing.T) { testkit.Check(t, monotoneProperty) }
func FuzzMonotoneScans(f *testing.F) { testkit.Fuzz(f, monotoneProperty) }

func (a *arenas) scanProperty(t testkit.Trial) { subjectOf(t, subjects.scans)(t, a, drawLength(t)) }

func TestScansOfEachSubject(t *testing.T) {
	a := newArenas(t)
	for i, check := range subjects.scans {
		trial := testkit.Seeded(t, uint64(i))
		for _, n := range []int{0, 1, 2, 8, 9, 10, 16, 17, 18, 33, 71, 1024, 1025, 1026, 2100} {
			check(trial, a, n)
		}
	}
}

// A scanCheck compares Scan or Exscan with a model, for some op.
type scanCheck func(t testkit.Trial, a *arenas, n int)

func serialScan[T any](combine func(l, r T) T) func(x []T) {
	return func(x []T) {
		for i := 1; i < len(x); i++ {
			x[i] = combine(x[i-1], x[i])
		}
	}
}

// documentedSums follows kernels.Scan's documentation. Each prefix of a group is a tree like a noncommutative Total.
func documentedSums[F float32 | float64](x []F) {
	for first := 1; first < len(x); first += 8 {
		for i := min(first+8, len(x)) - 1; i >= first; i-- {
			x[i] = x[first-1] + documentedTotal(x[first:i+1], kernels.Noncommutative, func(l, r F) F { return l + r })
		}
	}
}

// scanCheckOf takes a model that scans in place. The call gets a prefix of what the model does.
func scanCheckOf[T any](op kernels.Op[T], of population[T], identity T, scan func(x []T)) scanCheck {
	return func(t testkit.Trial, a *arenas, n int) {
		if of.longest > 0 {
			n = min(n, of.longest)
		}
		s := drawSampler(t)
		want := testkit.Several(n+t.Between(0, 9), func() T { return of.draw(s) })
		src := of.allocate(t, a.x, n)
		copy(src, want)
		before, dst := slices.Clone(src), src
		scan(want)

		call, exclusive, inPlace := kernels.Scan[T], t.Chance(2), t.Chance(2)
		if exclusive {
			call, want = kernels.Exscan[T], append([]T{identity}, want...)
		}
		if !inPlace {
			dst = of.allocate(t, a.dst, n)
		}
		if err := call(dst, src, op); err != nil {
			t.Fatalf("%s, a %T, over %d elements: %v", op.Name(), op, n, err)
		}
		if i := firstDifference(dst, want[:n]); i >= 0 {
			t.Fatalf("%s, a %T, exclusive %v, in place %v: result %d of %d is %v, want %v", op.Name(), op, exclusive, inPlace, i, n, dst[i], want[i])
		}
		if !inPlace && firstDifference(src, before) >= 0 {
			t.Fatalf("%s, a %T, changed src", op.Name(), op)
		}
	}
}

func monotoneProperty(t testkit.Trial) {
	switch t.Between(0, 3) {
	case 0:
		checkMonotone(t, floats[float32]())
	case 1:
		checkMonotone(t, floats[float64]())
	case 2:
		checkMonotone(t, halves(kernels.NewFloat16))
	case 3:
		checkMonotone(t, halves(kernels.NewBFloat16))
	}
}

// checkMonotone has many addends that vanish in the sum, which is when a change of grouping would show.
func checkMonotone[T kernels.Real](t testkit.Trial, r realType[T]) {
	s := drawSampler(t)
	x := testkit.Several(t.Between(0, 1100), func() T { return r.of(math.Ldexp(s.Float64(), -60*s.IntN(2)-s.IntN(4))) })
	if err := kernels.Scan(x, x, kernels.Sum[T]()); err != nil {
		t.Fatalf("%v", err)
	}
	for i := 1; i < len(x); i++ {
		if r.float64(x[i]) < r.float64(x[i-1]) {
			t.Fatalf("sum %d of %T is %v, after %v", i, x, x[i], x[i-1])
		}
	}
}
