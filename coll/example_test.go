package coll_test

import (
	"context"
	"fmt"
	"log"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

func ExampleAllreduce() {
	err := coll.Run(context.Background(), 4, func(ctx context.Context, c *coll.Comm) error {
		x := []float64{1, float64(c.Rank())}
		if err := coll.Allreduce(ctx, c, x, x, kernels.Sum[float64]()); err != nil {
			return err
		}
		if c.Rank() == 0 {
			fmt.Println(x)
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [4 6]
}

func ExampleError() {
	err := coll.Run(context.Background(), 2, func(ctx context.Context, c *coll.Comm) error {
		x := make([]float64, 8+c.Rank())
		return coll.Allreduce(ctx, c, x, x, kernels.Sum[float64]())
	})
	fmt.Println(err)
	// Output: ranks disagree: rank 1: Allreduce of 9 float64 with Sum; rank 0: Allreduce of 8 float64 with Sum
}
