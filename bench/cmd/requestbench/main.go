//go:build unix

// Command requestbench times requests: many open at once, beside idle ones, polled,
// grouped, and behind computation. It also shows the CPU that idle ranks use.
// It runs on goroutines, or under a launcher. Only the idle cases take other than two ranks.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"regexp"
	"slices"
	"time"

	"github.com/allfold/allfold/bench/internal/start"
	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

var (
	pattern    = flag.String("cases", "", "run the cases whose names match this regular expression")
	goroutines = flag.Int("ranks", 2, "ranks, if no launcher started any")
	mostOpen   = flag.Int("open", 100_000, "open requests in the larger cases")
	commsInUse = flag.Int("comms", 10_000, "communicators to spread requests over")
)

func main() {
	flag.Parse()
	wanted, err := regexp.Compile(*pattern)
	if err != nil {
		log.Fatal(err)
	}
	start.Ranks(*goroutines, func(ctx context.Context, c *coll.Comm, ranksHere int) error {
		b := &bench{ctx, c, 1 - c.Rank(), ranksHere, wanted}
		if c.Size() == 2 {
			b.openRequests()
			b.unrelatedReceives()
			b.polling()
			b.halo()
			b.overlap()
		}
		b.idle()
		return coll.Barrier(ctx, c)
	})
}

// A bench is one rank's state.
type bench struct {
	ctx             context.Context
	c               *coll.Comm
	peer, ranksHere int
	wanted          *regexp.Regexp
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](x T, err error) T {
	check(err)
	return x
}

// report prints the figure of a case, if it is wanted.
func (b *bench) report(name, unit string, measure func() float64) {
	if !b.wanted.MatchString(name) {
		return
	}
	if figure := measure(); b.c.Rank() == 0 {
		fmt.Printf("%-44s %10.3f %s\n", name, figure, unit)
	}
}

// elapsed returns how long the slowest rank takes for some calls.
func (b *bench) elapsed(calls int, call func()) time.Duration {
	check(coll.Barrier(b.ctx, b.c))
	begin := time.Now()
	for range calls {
		call()
	}
	return must(coll.AllreduceValue(b.ctx, b.c, time.Since(begin), kernels.Max[time.Duration]()))
}

// micros returns the microseconds a call takes, as the median of several batches.
func (b *bench) micros(call func()) float64 {
	call()
	calls := 1
	for b.elapsed(calls, call) < 20*time.Millisecond {
		calls *= 2
	}
	batches := make([]time.Duration, 5)
	for i := range batches {
		batches[i] = b.elapsed(calls, call)
	}
	slices.Sort(batches)
	return batches[len(batches)/2].Seconds() * 1e6 / float64(calls)
}
