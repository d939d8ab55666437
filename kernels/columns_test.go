package kernels_test

import (
	"math/rand/v2"
	"testing"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

func checkAxisAgainstTotal[T float32 | float64](t *testing.T, shapes [][]int) {
	source, x := rand.New(rand.NewPCG(1, 2)), make([]T, 1<<21)
	for i := range x {
		x[i] = T(source.NormFloat64())
	}
	kernels.EachISA(t, func(t *testing.T) {
		for _, shape := range shapes {
			slabs, n, lanes := shape[0], shape[1], shape[2]
			got, line := make([]T, slabs*lanes), make([]T, n)
			if err := kernels.AggregateAxis(got, dtype.Slice(x[:slabs*n*lanes]), shape, 1, kernels.Using(kernels.Sum[T]())); err != nil {
				t.Fatal(err)
			}
			for i := range got {
				for row := range line {
					line[row] = x[(i/lanes*n+row)*lanes+i%lanes]
				}
				if want, err := kernels.Total(line, kernels.Sum[T]()); err != nil || got[i] != want {
					t.Fatalf("%T, shape %v: result %d is %v, want %v (%v)", want, shape, i, got[i], want, err)
				}
			}
		}
	})
}

// The shapes have slabs of a tile or more, every kind of short row, and rows that are read whole and in stretches.
func TestLargeColumnSumsHaveTheBitsOfTotal(t *testing.T) {
	shapes := [][]int{{2, 3, 4099}, {1, 37, 4099}, {1, 300, 2051}, {1, 1000, 1027}, {2, 1024, 2}, {1, 1025, 5}, {1, 1027, 1027}, {2, 3500, 3}}
	for n := 3; n <= 1024; n += 1 + n/130*6 {
		shapes = append(shapes, []int{2, n, 1024/n + 2})
	}
	checkAxisAgainstTotal[float32](t, shapes)
	checkAxisAgainstTotal[float64](t, shapes)
}
