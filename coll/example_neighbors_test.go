package coll_test

import (
	"context"
	"fmt"
	"log"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

func ExampleNewGrid() {
	g, err := coll.NewGrid(6, []int{0, 0}, []bool{true, false})
	fmt.Println(g.Dims(), g.Coords(3), err)
	fmt.Println(g.Shift(3, 0, 1))
	// Output:
	// [3 2] [1 1] <nil>
	// 1 5
}

func ExamplePlanHalo() {
	err := coll.Run(context.Background(), 3, func(ctx context.Context, c *coll.Comm) error {
		ring, err := coll.NewGrid(c.Size(), []int{0}, []bool{true})
		if err != nil {
			return err
		}
		cells := []int{0, 10 * c.Rank(), 10*c.Rank() + 1, 0} // two of its own, between two ghosts
		err = coll.PlanHalo(c, ring, cells, []int{len(cells)}, 1).Run(ctx)
		if c.Rank() == 0 {
			fmt.Println(cells)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [21 0 1 10]
}

func ExampleAlltoallSparse() {
	err := coll.Run(context.Background(), 100, func(ctx context.Context, c *coll.Comm) error {
		leaving := map[int][]float64{}
		if c.Rank()%40 == 5 {
			leaving[0] = []float64{float64(c.Rank()) / 10}
		}
		arrived, err := coll.AlltoallSparse(ctx, c, leaving)
		if c.Rank() == 0 {
			fmt.Println(arrived)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: map[5:[0.5] 45:[4.5] 85:[8.5]]
}

func ExampleComm_Subset() {
	err := coll.Run(context.Background(), 8, func(ctx context.Context, c *coll.Comm) error {
		if c.Rank() != 2 && c.Rank() != 5 {
			return nil // the others take no part
		}
		pair, err := c.Subset(ctx, []int{5, 2})
		if err != nil {
			return err
		}
		sum, err := coll.AllreduceValue(ctx, pair, c.Rank(), kernels.Sum[int]())
		if pair.Rank() == 0 {
			fmt.Println(c.Rank(), "leads, and the sum is", sum)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: 5 leads, and the sum is 7
}
