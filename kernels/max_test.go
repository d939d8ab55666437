package kernels_test

import (
	"math"
	"slices"
	"testing"

	"golang.org/x/exp/constraints"

	"github.com/allfold/allfold/kernels"
)

// Max looks for NaNs in several vectors at once, so a special case must not go missing where no other is near.
func TestMaxFindsALoneSpecialCase(t *testing.T) {
	kernels.EachISA(t, func(t *testing.T) {
		checkLoneSpecialCases(t, 4, math.Float32frombits(0x7f80_0001))
		checkLoneSpecialCases(t, 8, math.Float64frombits(0x7ff0_0000_0000_0001))
	})
}

// A total gathers the NaNs of its rows apart from their numbers, from four rows on.
func TestTotalsFindALoneSpecialCase(t *testing.T) {
	kernels.EachISA(t, func(t *testing.T) {
		checkLoneTerms(t, math.Float32frombits(0x7f80_0001))
		checkLoneTerms(t, math.Float64frombits(0x7ff0_0000_0000_0001))
	})
}

func checkLoneTerms[T constraints.Float](t *testing.T, signalling T) {
	minusZero := T(math.Copysign(0, -1))
	for _, n := range []int{255, 256, 333} {
		for _, c := range []struct{ others, lone T }{{2, T(math.NaN())}, {-2, signalling}, {minusZero, 0}, {0, minusZero}, {-3, -2}, {3, 2}} {
			x := slices.Repeat([]T{c.others}, n)
			for at := range x {
				x[at] = c.lone
				greatest, _ := kernels.Total(x, kernels.Max[T]())
				least, _ := kernels.Total(x, kernels.Min[T]())
				if !sameNumber(greatest, max(c.others, c.lone)) || !sameNumber(least, min(c.others, c.lone)) {
					t.Fatalf("%T, %v at %d among %d of %v: got %v and %v", least, c.lone, at, n, c.others, least, greatest)
				}
				x[at] = c.others
			}
		}
	}
}

func checkLoneSpecialCases[T constraints.Float](t *testing.T, size int, signalling T) {
	nan, inf, minusZero := T(math.NaN()), T(math.Inf(1)), T(math.Copysign(0, -1))
	pairs := [][2]T{{nan, 1}, {-nan, -1}, {signalling, 1}, {nan, -nan}, {0, minusZero}, {minusZero, minusZero}, {inf, inf}, {-inf, -inf}, {inf, -inf}}
	turn, half := 256/size, 126<<10/size
	for _, pair := range pairs {
		n := 3*turn + 5
		for at := range n {
			checkLonePair(t, n, at, pair)
		}
	}
	// From 252 KiB a turn works in both halves.
	for i, at := range []int{0, turn/2 + 3, half - 1, half, half + 5*turn + 2, 2*half - 1, 2*half + 1} {
		for _, pair := range [][2]T{pairs[i%4], {0, minusZero}} {
			checkLonePair(t, 2*half+2*turn, at, pair)
		}
	}
}

func checkLonePair[T constraints.Float](t *testing.T, n, at int, pair [2]T) {
	a, b := make([]T, n), make([]T, n)
	for i := range a {
		a[i], b[i] = T(i%11-5), T(i%7-3)
	}
	a[at], b[at] = pair[0], pair[1]
	for _, operands := range [][2][]T{{a, b}, {b, a}} {
		var apart uint64
		for dst := range 3 {
			s := [][]T{make([]T, n), slices.Clone(operands[0]), slices.Clone(operands[1])}
			if err := kernels.Reduce(s[dst], s[1], s[2], kernels.Max[T]()); err != nil {
				t.Fatal(err)
			}
			for i, got := range s[dst] {
				if want := max(a[i], b[i]); !sameNumber(got, want) {
					t.Fatalf("%T, %v at %d of %d, into argument %d: element %d is %v, want %v", got, pair, at, n, dst, i, got, want)
				}
			}
			// Ranks that reduce the same operands into different places must agree even on a NaN.
			if bits := math.Float64bits(float64(s[dst][at])); dst == 0 {
				apart = bits
			} else if bits != apart {
				t.Fatalf("%T, %v at %d of %d: got %#x in argument %d, and %#x apart", pair[0], pair, at, n, bits, dst, apart)
			}
		}
	}
}
