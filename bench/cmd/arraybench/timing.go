package main

import (
	"fmt"
	"runtime"
	"slices"
	"time"
)

// A time is the best of so many batches, each at least so long.
const (
	batches   = 3
	batchTime = 500 * time.Microsecond
)

// times holds nanoseconds a call, by side.
type times map[string]float64

const ours = "ours"

// measure checks a case, and then times our side and the others in turns.
func measure(c benchCase, rounds int, timeOthers func(trial) (times, error)) (times, error) {
	t := c.prepare(c.n)
	if err := t.check(); err != nil {
		return nil, fmt.Errorf("%v: %w", c, err)
	}
	runtime.GC() // so that no collection runs beside the timing
	samples := map[string][]float64{}
	for range rounds {
		round, err := timeOthers(t)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", c, err)
		}
		round[ours] = bestTime(t.ours)
		for side, ns := range round {
			samples[side] = append(samples[side], ns)
		}
	}
	medians := times{}
	for side, s := range samples {
		slices.Sort(s)
		medians[side] = (s[(rounds-1)/2] + s[rounds/2]) / 2
	}
	return medians, nil
}

func bestTime(call func()) float64 {
	calls := 1
	for batch(call, calls) < batchTime {
		calls *= 2
	}
	best := batch(call, calls)
	for range batches - 1 {
		best = min(best, batch(call, calls))
	}
	return float64(best) / float64(calls)
}

func batch(call func(), calls int) time.Duration {
	start := time.Now()
	for range calls {
		call()
	}
	return time.Since(start)
}
