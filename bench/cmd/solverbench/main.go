// Command solverbench runs a whole program, and prints the time that it spends communicating:
// explicit steps of heat diffusion on a periodic grid, and then a solve by conjugate gradients.
// It checks both answers. The ranks must be on one host, for its clock.
// peer/solver.c is its twin in C.
//
//	allfoldrun -n 2 solverbench -sizes 32K,2M
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"slices"
	"time"

	"github.com/allfold/allfold/bench/internal/bytesize"
	"github.com/allfold/allfold/bench/internal/start"
	"github.com/allfold/allfold/coll"
)

const (
	runs      = 15
	leastEdge = 3
)

func main() {
	log.SetFlags(0)
	ranks := flag.Int("n", 2, "goroutine ranks, without a launcher")
	list := flag.String("sizes", "32K,256K,2M", "`bytes` in a rank's cube of float64, without its ghosts")
	if flag.Parse(); flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q", flag.Arg(0))
	}
	sizes, err := bytesize.ParseList(*list)
	if err != nil {
		log.Fatalf("-sizes: %v", err)
	}
	if least := 8 * leastEdge * leastEdge * leastEdge; slices.Min(sizes) < least {
		log.Fatalf("-sizes has %d; want at least %d", slices.Min(sizes), least)
	}
	start.Ranks(*ranks, func(ctx context.Context, c *coll.Comm, _ int) error {
		for _, bytes := range sizes {
			median, err := measure(ctx, c, int(math.Round(math.Cbrt(float64(bytes/8)))))
			if err != nil {
				return err
			}
			if c.Rank() == 0 {
				fmt.Printf("BenchmarkSolver/bytes=%d 1 %d ns/op\n", bytes, median)
			}
		}
		return nil
	})
}

// measure returns the median of the runs.
func measure(ctx context.Context, c *coll.Comm, edge int) (time.Duration, error) {
	s, err := newSolver(ctx, c, edge)
	if err != nil {
		return 0, err
	}
	times := make([]time.Duration, runs)
	for i := range times {
		if times[i], err = s.run(); err != nil {
			return 0, err
		}
	}
	slices.Sort(times)
	return times[runs/2], nil
}
