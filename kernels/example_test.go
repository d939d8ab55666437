package kernels_test

import (
	"fmt"
	"log"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

func ExampleReduce() {
	total := []float64{1, 2, 3}
	if err := kernels.Reduce(total, total, []float64{10, 20, 30}, kernels.Sum[float64]()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(total)
	// Output: [11 22 33]
}

func ExampleFold() {
	peak := make([]int16, 2)
	if err := kernels.Fold(peak, [][]int16{{3, -7}, {9, -8}, {4, -2}}, kernels.Max[int16]()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(peak)
	// Output: [9 -2]
}

func ExampleNewOp() {
	type affine struct{ a, b int }
	compose := kernels.NewOp(kernels.Noncommutative, func(l, r affine) affine {
		return affine{l.a * r.a, l.a*r.b + l.b}
	})
	maps := []affine{{2, 1}}
	if err := kernels.Reduce(maps, maps, []affine{{2, 2}}, compose); err != nil {
		log.Fatal(err)
	}
	fmt.Println(maps)
	// Output: [{4 5}]
}

func ExampleReduceView() {
	matrix := []float64{
		1, 2,
		3, 4,
	}
	column := dtype.Vector(2, 1, 2, dtype.Elem())
	first, second := dtype.NewView(matrix, 0, 1, column), dtype.NewView(matrix, 1, 1, column)
	if err := kernels.ReduceView(first, first, second, kernels.Prod[float64]()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(matrix)
	// Output: [2 2 12 4]
}
