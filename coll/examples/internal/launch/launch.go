// Package launch is the main function that the examples share.
package launch

import (
	"context"
	"errors"
	"flag"
	"log"

	"github.com/allfold/allfold/coll"
)

// Main runs rank as one process of a job if a launcher started several, and else on -n goroutines.
func Main(rank func(context.Context, *coll.Comm) error) {
	n := flag.Int("n", 4, "number of goroutine ranks, without a launcher")
	flag.Parse()
	ctx := context.Background()
	world, err := coll.Join(ctx)
	switch {
	case err != nil:
	case world.Size() > 1:
		err = rank(ctx, world)
	default:
		err = coll.Run(ctx, *n, rank)
	}
	if err := errors.Join(err, world.Close()); err != nil {
		log.Fatal(err)
	}
}
