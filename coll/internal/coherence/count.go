//go:build linux && amd64

package main

import (
	"errors"
	"slices"

	"github.com/allfold/allfold/coll/internal/progress"
)

const (
	// mostCalls go round a member's cells.
	mostCalls = 32
	// countedCalls are averaged, so that what happens only now and then has its share.
	// Long calls are fewer: as many as have countedBytes in their buffers.
	countedCalls, countedBytes = 16, 1 << 20
	// After mostPasses over the ranks, a call is taken never to end.
	mostPasses = 1 << 16
)

var errStuck = errors.New("the call does not end")

// Counts are the means for a call, each in the order of arrival that is worst for it.
type Counts struct {
	Worst     int // lines that one rank moves
	All       int // lines that all ranks move
	Crossings int // those of All that pass between L3 domains
	Meetings  int
}

// count measures a case in its steady state. It needs the plugin.
func count(c Case) (Counts, error) {
	w, err := newWorld(c)
	if err != nil {
		return Counts{}, err
	}
	defer w.arena.close()

	orders := arrivalOrders(c.Ranks)
	if err := w.repeat(min(mostCalls, ceilDiv(ringBytes, max(1, c.srcLen(root)*elementBytes))), orders[0]); err != nil {
		return Counts{}, err
	}
	calls := min(countedCalls, ceilDiv(countedBytes, max(1, c.bufferBytes(1))))
	var most Counts
	for _, order := range orders {
		if err := w.repeat(1, order); err != nil {
			return Counts{}, err
		}
		meetings, err := w.repeatUntilSteady(calls, order)
		if err != nil {
			return Counts{}, err
		}
		all := 0
		for _, lines := range w.arena.transfers {
			all += int(lines)
		}
		most.Worst = max(most.Worst, ceilDiv(int(slices.Max(w.arena.transfers)), calls))
		most.All = max(most.All, ceilDiv(all, calls))
		most.Crossings = max(most.Crossings, ceilDiv(int(w.arena.crossings), calls))
		most.Meetings = max(most.Meetings, ceilDiv(meetings, calls))
	}
	return most, nil
}

// repeatUntilSteady leaves in the arena the counts of so many calls in which no line had its first use, since that
// moves nothing. Short steps take many laps to use all of a ring. It returns the meetings of those calls.
func (w *world) repeatUntilSteady(calls int, order []int) (meetings int, err error) {
	for {
		w.arena.clearCounts()
		before := w.members[0].meetings()
		if err := w.repeat(calls, order); err != nil {
			return 0, err
		}
		if w.arena.firstUses == 0 {
			return w.members[0].meetings() - before, nil
		}
	}
}

func (w *world) repeat(calls int, order []int) error {
	for range calls {
		if err := w.call(order); err != nil {
			return err
		}
	}
	return nil
}

// call steps the ranks in turn, each until it pauses, until all have ended one call.
func (w *world) call(order []int) error {
	waiting := slices.Clone(order)
	for pass := 0; len(waiting) > 0; pass++ {
		if pass == mostPasses {
			return errStuck
		}
		paused := waiting[:0]
		for _, rank := range waiting {
			w.arena.runAs(rank)
			if pass == 0 {
				w.begin(rank)
			}
			err := w.members[rank].advance()
			if _, pauses := err.(progress.Pause); pauses {
				paused = append(paused, rank)
				continue
			}
			if err != nil {
				return err
			}
			if err := w.check(rank); err != nil {
				return err
			}
		}
		waiting = paused
	}
	return nil
}
