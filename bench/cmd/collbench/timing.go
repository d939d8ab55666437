package main

import (
	"context"
	"slices"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

const (
	batches    = 9
	leastBatch = 10 * time.Millisecond
)

// A loop makes so many calls.
type loop func(calls int) error

func loopOf(call func() error) loop {
	return func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			err = call()
		}
		return err
	}
}

// medianCall returns the nanoseconds that a call takes on the slowest rank, in the median batch.
// A batch starts with a barrier. With sync it is a single call, so no two calls overlap.
func medianCall(ctx context.Context, c *coll.Comm, run loop, sync bool) (float64, error) {
	var err error
	batch := func(calls int) (elapsed time.Duration) {
		if err == nil {
			err = coll.Barrier(ctx, c)
		}
		start := time.Now()
		if err == nil {
			err = run(calls)
		}
		if err == nil {
			elapsed, err = coll.AllreduceValue(ctx, c, time.Since(start), kernels.Max[time.Duration]())
		}
		return elapsed
	}
	calls := 1
	for batch(calls); !sync && batch(calls) < leastBatch && err == nil; {
		calls *= 2
	}
	times := make([]time.Duration, batches)
	for i := range times {
		times[i] = batch(calls)
	}
	slices.Sort(times)
	return float64(times[batches/2]) / float64(calls), err
}
