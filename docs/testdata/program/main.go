// Command program is what the commands of the manual launch.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

func rank(ctx context.Context, c *coll.Comm) error {
	sum, err := coll.AllreduceValue(ctx, c, c.Rank(), kernels.Sum[int]())
	fmt.Println("sum", sum, "on", c.Size(), "ranks")
	return err
}

func join(ctx context.Context) error {
	// Snippet: running.md coll.Join(ctx)
}

func main() {
	if err := join(context.Background()); err != nil {
		log.Fatal(err)
	}
}
