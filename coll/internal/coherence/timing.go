//go:build linux && amd64

package main

import (
	"slices"
	"time"

	"github.com/allfold/allfold/coll/internal/progress"
)

const timedCalls = 201

// Times are the medians for a call, each in the order of arrival that is worst for it.
// All ranks share one core's caches, so they leave out the time that lines take to move.
type Times struct {
	Slowest      time.Duration // the work of one rank
	CriticalPath time.Duration // until the last rank would end, if each had a core
}

// timeCase measures a case natively.
func timeCase(c Case) (Times, error) {
	w, err := newWorld(c)
	if err != nil {
		return Times{}, err
	}
	defer w.arena.close()

	overhead := clockOverhead()
	var most Times
	for _, order := range arrivalOrders(c.Ranks) {
		var slowest, paths []time.Duration
		for range timedCalls {
			times, err := w.timeCall(order, overhead)
			if err != nil {
				return Times{}, err
			}
			slowest = append(slowest, times.Slowest)
			paths = append(paths, times.CriticalPath)
		}
		most.Slowest = max(most.Slowest, median(slowest))
		most.CriticalPath = max(most.CriticalPath, median(paths))
	}
	return most, nil
}

// timeCall gives each rank a clock that starts at 0, and always steps the earliest that can run.
// A rank that waits goes on at the end of the step that releases it.
func (w *world) timeCall(order []int, overhead time.Duration) (Times, error) {
	clocks, work := make([]time.Duration, w.Ranks), make([]time.Duration, w.Ranks)
	runnable, blocked := slices.Clone(order), []int(nil)
	for _, rank := range order {
		w.begin(rank)
	}
	for len(runnable) > 0 {
		rank := slices.MinFunc(runnable, func(a, b int) int { return int(clocks[a] - clocks[b]) })
		runnable = slices.DeleteFunc(runnable, func(other int) bool { return other == rank })

		start := now()
		err := w.members[rank].advance()
		took := max(0, now()-start-overhead)
		clocks[rank] += took
		work[rank] += took

		switch err {
		case nil:
			if err := w.check(rank); err != nil {
				return Times{}, err
			}
		case progress.Preempted:
			runnable = append(runnable, rank)
		case progress.OnFlag:
			blocked = append(blocked, rank)
		default:
			return Times{}, err
		}
		stillBlocked := blocked[:0]
		for _, other := range blocked {
			if w.members[other].ready() {
				clocks[other] = max(clocks[other], clocks[rank])
				runnable = append(runnable, other)
			} else {
				stillBlocked = append(stillBlocked, other)
			}
		}
		blocked = stillBlocked
	}
	if len(blocked) > 0 {
		return Times{}, errStuck
	}
	return Times{Slowest: slices.Max(work), CriticalPath: slices.Max(clocks)}, nil
}

var epoch = time.Now()

// now reads the monotonic clock alone, which time.Now does not.
func now() time.Duration { return time.Since(epoch) }

func clockOverhead() time.Duration {
	samples := make([]time.Duration, 1001)
	for i := range samples {
		start := now()
		samples[i] = now() - start
	}
	return median(samples)
}

func median(samples []time.Duration) time.Duration {
	slices.Sort(samples)
	return samples[len(samples)/2]
}
