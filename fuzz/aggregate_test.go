package fuzz

import (
	"slices"
	"testing"

	"golang.org/x/exp/constraints"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

// CI reruns these on each instruction set.
func TestAggregates(t *testing.T) { testkit.Check(t, newArenas(t).aggregateProperty) }
func FuzzAggregates(f *testing.F) { testkit.Fuzz(f, newArenas(f).aggregateProperty) }
func TestKeyTypes(t *testing.T)   { testkit.Check(t, newArenas(t).keyProperty) }
func FuzzKeyTypes(f *testing.F)   { testkit.Fuzz(f, newArenas(f).keyProperty) }

// subjectOf spreads the choice, since rapid prefers small numbers.
func subjectOf[S any](t testkit.Trial, all []S) S {
	return all[testkit.Scramble(t.Between(0, 1<<15))%len(all)]
}

func (a *arenas) aggregateProperty(t testkit.Trial) {
	shape := drawShape(t)
	subjectOf(t, subjects.aggregators)(t, a, testkit.Pick(t, alongAxis, whole, byKey), shape, t.Between(0, len(shape)-1))
}

func TestAggregatesOfEachSubject(t *testing.T) {
	a := newArenas(t)
	for i, check := range subjects.aggregators {
		trial := testkit.Seeded(t, uint64(i))
		for _, n := range []int{0, 1, 77, 1023, 1024, 1025} {
			check(trial, a, whole, []int{n}, 0)
		}
		for axis := range 3 {
			check(trial, a, alongAxis, []int{5, 19, 7}, axis)
		}
		check(trial, a, byKey, []int{1100}, 0)
	}
}

// These lengths are where workers start, where blocks get a third level, and where results are finished in parts.
func TestAggregatesOfLongInput(t *testing.T) {
	cases := []struct {
		shape []int
		axis  int
	}{
		{[]int{1<<17 - 1}, 0}, {[]int{1 << 17}, 0}, {[]int{1<<17 + 1025}, 0},
		{[]int{1 << 20}, 0}, {[]int{1<<20 + 1}, 0}, {[]int{1<<20 + 1<<17 + 3}, 0},
		{[]int{2, 70_000}, 0}, {[]int{2, 70_000}, 1}, {[]int{70_000, 2}, 0}, {[]int{70_000, 2}, 1},
		{[]int{16384, 3, 3}, 0}, {[]int{16384, 3, 3}, 1}, {[]int{2, 2, 33_000}, 1},
		{[]int{1030, 130}, 0}, {[]int{60, 2300}, 0}, {[]int{3, 1100, 70}, 1}, {[]int{130, 1030}, 1},
	}
	a, rounds := newArenas(t), 12
	if testing.Short() {
		rounds = 2
	}
	for seed := range rounds * len(cases) {
		trial, c, call := testkit.Seeded(t, uint64(seed)), cases[seed%len(cases)], alongAxis
		if len(c.shape) == 1 {
			call = whole
		}
		subjectOf(trial, subjects.aggregators)(trial, a, call, c.shape, c.axis)
	}
}

type call string

const (
	whole     call = "Aggregate"
	alongAxis call = "AggregateAxis"
	byKey     call = "AggregateByKey"
)

// An aggregateCheck compares one call of some aggregator with its model.
type aggregateCheck func(t testkit.Trial, a *arenas, c call, shape []int, axis int)

// A monoid is the model of an op.
type monoid[A any] struct {
	identity A
	combine  func(l, r A) A
	total    func(x []A) A // of one element or more, which it may overwrite
	pointers bool
}

func monoidOf[A any](order kernels.Order, identity A, combine func(l, r A) A) monoid[A] {
	return monoid[A]{identity: identity, combine: combine, total: func(x []A) A { return documentedTotal(x, order, combine) }}
}

// along returns the total of each line of an array.
func (m monoid[A]) along(x []A, shape []int, axis int) []A {
	n, lanes := shape[axis], product(shape[axis+1:])
	return testkit.Numbered(product(shape[:axis])*lanes, func(r int) A {
		if n == 0 {
			return m.identity
		}
		return m.total(testkit.Numbered(n, func(i int) A { return x[(r/lanes*n+i)*lanes+r%lanes] }))
	})
}

// results returns a dst that holds the identity, or else some of the lifted elements.
func (m monoid[A]) results(t testkit.Trial, a *arenas, n int, lifted []A) []A {
	dst := population[A]{pointers: m.pointers}.allocate(t, a.dst, n)
	fresh := len(lifted) == 0 || t.Chance(3)
	for i := range dst {
		dst[i] = m.identity
		if !fresh {
			dst[i] = lifted[testkit.Scramble(i)%len(lifted)]
		}
	}
	return dst
}

// scattered returns what becomes of dst by key.
func (m monoid[A]) scattered(dst []A, keys []int32, x []A) []A {
	dst = slices.Clone(dst)
	for i, key := range keys {
		dst[key] = m.combine(dst[key], x[i])
	}
	return dst
}

func drawKeys(t testkit.Trial, a *arenas, s *sampler, n int) (keys []int32, groups int) {
	keys, groups = guarded[int32](t, a.keys, n), testkit.Pick(t, 4, 1, 2, 100, 3000)
	for i := range keys {
		keys[i] = int32(s.IntN(groups))
	}
	return keys, groups
}

func aggregateCheckOf[T, A any](name string, agg kernels.Aggregator[T, A], of population[T], lift func(T) A, m monoid[A]) aggregateCheck {
	return func(t testkit.Trial, a *arenas, c call, shape []int, axis int) {
		if of.longest > 0 && product(shape) > of.longest {
			shape, axis = []int{of.longest}, 0
		}
		s := drawSampler(t)
		in := drawInput(t, a, s, of, shape)
		lifted := make([]A, len(in.values))
		for i := range lifted {
			lifted[i] = m.identity
			if !in.skipped[i] {
				lifted[i] = lift(in.values[i])
			}
		}

		var got, want []A
		var err error
		switch c {
		case whole:
			got, want = make([]A, 3), slices.Repeat(m.along(lifted, []int{len(lifted)}, 0), 2)
			got[0], err = kernels.AggregateView(in.view, agg, in.opts...)
			if err == nil {
				got[1], err = kernels.Aggregate(in.values, agg, in.opts...)
			}
			got[2], want = agg.Identity(), append(want, m.identity)
		case alongAxis:
			want = m.along(lifted, shape, axis)
			got = m.results(t, a, len(want), lifted)
			err = kernels.AggregateAxis(got, in.view, shape, axis, agg, in.opts...)
		case byKey:
			keys, groups := drawKeys(t, a, s, len(lifted))
			got = m.results(t, a, groups, lifted)
			want = m.scattered(got, keys, lifted)
			err = kernels.AggregateByKey(got, keys, in.view, agg, in.opts...)
		}
		if err != nil {
			t.Fatalf("%s with %s, a %T: %v; shape %v, axis %d, %s", c, name, agg, err, shape, axis, in.text)
		}
		if i := firstDifference(got, want); i >= 0 {
			t.Fatalf("%s with %s, a %T: result %d is %v, want %v; shape %v, axis %d, %s", c, name, agg, i, got[i], want[i], shape, axis, in.text)
		}
	}
}

func (a *arenas) keyProperty(t testkit.Trial) {
	type label uint16
	testkit.Pick(t, checkKeys[int8], checkKeys[uint8], checkKeys[int16], checkKeys[label], checkKeys[int32],
		checkKeys[uint32], checkKeys[int64], checkKeys[uint64], checkKeys[int])(t, a)
}

// checkKeys draws keys of which one may be any value of its type.
func checkKeys[K constraints.Integer](t testkit.Trial, a *arenas) {
	s, groups := drawSampler(t), testkit.Pick(t, 3, 1, 127, 128, 200, 256, 300)
	keys := guarded[K](t, a.keys, drawLength(t))
	for i := range keys {
		keys[i] = max(0, K(s.IntN(groups)))
	}
	if len(keys) > 0 && t.Chance(2) {
		keys[t.Between(0, len(keys)-1)] = testkit.Pick(t, K(groups), ^K(0), K(1)<<t.Between(0, 63), K(s.Uint64()))
	}
	x := testkit.Numbered(len(keys), func(i int) int64 { return int64(testkit.Scramble(i)) })
	got, want := guarded[int64](t, a.dst, groups), make([]int64, groups)
	clear(got)
	legal := !slices.ContainsFunc(keys, func(key K) bool { return key < 0 || uint64(key) >= uint64(groups) })
	for i := 0; legal && i < len(keys); i++ {
		want[keys[i]] += x[i]
	}
	err := kernels.AggregateByKey(got, keys, dtype.Slice(x), kernels.SumAs[int64, int64]())
	if legal != (err == nil) || !slices.Equal(got, want) {
		t.Fatalf("%d keys of %T in %d groups, legal %v: error %v\n got %v\nwant %v", len(keys), K(0), groups, legal, err, got, want)
	}
}
