package kernels_test

import (
	"math"
	"slices"
	"testing"

	"golang.org/x/exp/constraints"

	"github.com/allfold/allfold/kernels"
)

// Max looks for NaNs in several vectors at once, so one must not go missing where no other is near.
func TestMaxKeepsALoneNaN(t *testing.T) {
	kernels.EachISA(t, func(t *testing.T) {
		checkLoneNaN[float32](t)
		checkLoneNaN[float64](t)
	})
}

func checkLoneNaN[T constraints.Float](t *testing.T) {
	const apart = 67 // more than a turn of any loop, and odd, so that each lane has its turn
	const n = 2 * 64 * apart
	numbers, withNaNs, want := make([]T, n), make([]T, n), make([]T, n)
	for i := range want {
		if numbers[i], withNaNs[i] = T(i%11-5), T(i%7-3); i%apart == 0 {
			withNaNs[i] = T(math.Copysign(math.NaN(), float64(i%3-1)))
		}
		want[i] = max(numbers[i], withNaNs[i])
	}
	for _, order := range [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 1, 2}, {1, 2, 1}, {2, 1, 2}, {2, 2, 1}} {
		s := [][]T{make([]T, n), slices.Clone(numbers), slices.Clone(withNaNs)}
		dst := s[order[0]]
		if err := kernels.Reduce(dst, s[order[1]], s[order[2]], kernels.Max[T]()); err != nil {
			t.Fatal(err)
		}
		for i, got := range dst {
			if !sameNumber(got, want[i]) {
				t.Fatalf("%T, dst, left and right are %v: element %d is %v, want %v", got, order, i, got, want[i])
			}
		}
	}
}
