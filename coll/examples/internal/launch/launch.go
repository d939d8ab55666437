// Package launch is the main function that the examples share.
package launch

import (
	"context"
	"flag"
	"log"

	"github.com/allfold/allfold/coll"
)

// Main runs rank on as many goroutines as the flag -n says.
func Main(rank func(context.Context, *coll.Comm) error) {
	n := flag.Int("n", 4, "number of goroutine ranks")
	flag.Parse()
	if err := coll.Run(context.Background(), *n, rank); err != nil {
		log.Fatal(err)
	}
}
