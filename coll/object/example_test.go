package object_test

import (
	"context"
	"fmt"
	"log"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/object"
)

func ExampleAllreduce() {
	err := coll.Run(context.Background(), 3, func(ctx context.Context, c *coll.Comm) error {
		mine := map[string]int{"all": 1, fmt.Sprint("rank", c.Rank()): 1}
		total, err := object.Allreduce(ctx, c, mine, func(left, right map[string]int) map[string]int {
			for key, n := range right {
				left[key] += n
			}
			return left
		})
		if c.Rank() == 0 {
			fmt.Println(total)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: map[all:3 rank0:1 rank1:1 rank2:1]
}

func ExampleBcast() {
	type config struct {
		Paths []string
		Rate  float64
	}
	err := coll.Run(context.Background(), 2, func(ctx context.Context, c *coll.Comm) error {
		var cfg config
		if c.Rank() == 0 {
			cfg = config{[]string{"a.csv", "b.csv"}, 0.5}
		}
		cfg, err := object.Bcast(ctx, c, cfg, 0)
		if c.Rank() == 1 {
			fmt.Println(cfg)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: {[a.csv b.csv] 0.5}
}
