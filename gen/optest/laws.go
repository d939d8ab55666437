package optest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/allfold/allfold/kernels"
)

const trials = 1500

// CheckLaws fails t unless fn is associative, and commutative if op says so, for floats up to rounding.
//
// An op need be lawful only on the elements that its program makes, and those must be guessed.
// A scalar that affects others, as a count or a key does, is kept small and positive. Any other
// takes both signs, and an integer its whole range. No float is infinite or NaN. The laws need
// hold for only one arrangement: scalars in any order, ascending, or descending; and
// elements with a false flag either arbitrary or zero.
func CheckLaws[T any](t testing.TB, op kernels.Op[T], fn func(left, right T) T) {
	t.Helper()
	var first string
	steers, follows := influences(fn)
	for _, zeroed := range []bool{false, true} {
		for _, order := range []int{0, +1, -1} {
			d := domain[T]{rand.New(rand.NewPCG(1, 2)), fn, steers, follows, order, zeroed}
			violation := d.violation(op.Order())
			if violation == "" {
				return
			}
			if first == "" {
				first = violation
			}
		}
	}
	t.Fatalf("%s %s\nIf such operands never occur, end its directive with the word unchecked.", op.Name(), first)
}

// influences reports for each scalar whether it affects another in fn, and whether another affects it.
func influences[T any](fn func(left, right T) T) (steers, follows []bool) {
	rng, scalars := rand.New(rand.NewPCG(1, 2)), scalarsOf[T]()
	steers, follows = make([]bool, len(scalars)), make([]bool, len(scalars))
	for i, changed := range scalars {
		for trial := range 100 {
			x := draw[T](rng, 2, counting, 0)
			before := fn(x[0], x[1])
			drawScalar(rng, &x[0], changed, inputs(trial%3), 0)
			drawScalar(rng, &x[1], changed, inputs(trial%3), 0)
			after := fn(x[0], x[1])
			for j, s := range scalars {
				if j != i && !agree(&before, &after, s, nil) {
					steers[i], follows[j] = true, true
				}
			}
		}
	}
	return steers, follows
}

// A domain is one guess at the elements that an op is meant for.
type domain[T any] struct {
	rng             *rand.Rand
	fn              func(left, right T) T
	steers, follows []bool
	order           int  // the sign of the difference from one scalar to the next, or 0 for any
	zeroed          bool // a false flag stands for the zero value
}

// violation describes operands that break a law, or returns "".
func (d domain[T]) violation(order kernels.Order) string {
	for trial := range trials {
		round := trial * 3 / trials // the plainest counterexamples come first
		operand := func() T {
			switch round {
			case 0:
				return d.positive(4)
			case 1:
				return d.positive(40)
			}
			// A result is in range even if the op is, say, modular.
			return d.fn(d.wide(), d.wide())
		}
		a, b, c := operand(), operand(), operand()
		ab := d.fn(a, b)
		if ba := d.fn(b, a); order == kernels.Commutative && !withinRounding(ab, ba, a, b) {
			return fmt.Sprintf("is marked commutative, but gives %v for (%v, %v) and %v the other way round.", ab, a, b, ba)
		}
		if left, right := d.fn(ab, c), d.fn(a, d.fn(b, c)); !withinRounding(left, right, a, b, c) {
			return fmt.Sprintf("is not associative: for a = %v, b = %v and c = %v, (a op b) op c is %v, but a op (b op c) is %v.", a, b, c, left, right)
		}
	}
	return ""
}

// positive draws whole numbers from 1 to about limit.
func (d domain[T]) positive(limit int) (element T) {
	scalars := scalarsOf[T]()
	values := make([]int, len(scalars))
	for i := range values {
		values[i] = 1 + d.rng.IntN(limit)
	}
	if d.order != 0 {
		slices.Sort(values)
		for i := range values {
			values[i] += i // without ties, which another scalar might have to break
		}
	}
	if d.order < 0 {
		slices.Reverse(values)
	}
	for i, s := range scalars {
		if d.zeroed && s.kind == boolean && d.steers[i] && values[i]%2 == 0 {
			return *new(T)
		}
		set(&element, s, uint64(values[i]), float64(values[i]))
	}
	return element
}

// wide lets the scalars that affect no other range widely, unless they must stay in order.
func (d domain[T]) wide() T {
	element := d.positive(4)
	for i, s := range scalarsOf[T]() {
		if d.steers[i] || d.order != 0 && d.follows[i] || same(element, *new(T)) {
			continue
		}
		kind := moderate
		if !s.isFloat() && d.rng.IntN(2) == 0 {
			kind = awkward
		}
		drawScalar(d.rng, &element, s, kind, 0)
	}
	return element
}

// withinRounding compares two results. Cancellation leaves errors in proportion to the largest float involved.
func withinRounding[T any](a, b T, operands ...T) bool {
	tolerance, largest := 0x1p-14, 0.0
	for _, s := range scalarsOf[T]() {
		if !s.isFloat() {
			continue
		}
		if s.kind != float {
			tolerance = 0x1p-5
		}
		for _, element := range append(operands, a, b) {
			if x := math.Abs(floatIn(&element, s)); x > largest && !math.IsInf(x, 0) {
				largest = x
			}
		}
	}
	return compare(a, b, func(x, y float64) bool {
		overflowed := tolerance > 0x1p-14 && (math.IsInf(x, 0) || math.IsInf(y, 0)) // a half's range is soon left
		return x == y || math.Abs(x-y) <= tolerance*largest || overflowed
	})
}
