package kernels_test

import (
	"fmt"
	"log"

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
