//go:build linux && amd64

package main

import (
	"slices"
	"testing"

	"github.com/allfold/allfold/coll/internal/call"
)

var (
	// sweptRanks lie on both sides of the sizes at which groups of eight fill up. The targets hold from 9 on.
	sweptRanks = []int{8, 9, 16, 17, 64, 65, 127, 128, 256}
	// fewRanks serve for the calls that would take too long with more.
	fewRanks = []int{8, 9, 16, 17}
)

func TestMeetingsMeetTheirTargets(t *testing.T) {
	cases := slices.Concat(
		combine(call.Barrier, bothPaths, sweptRanks, []int{0}),
		combine(call.Allreduce, bothPaths, sweptRanks, []int{8}),
		combine(call.Bcast, bothPaths, sweptRanks, []int{8}),
	)
	sweep(t, cases, func(t *testing.T, c Case, n Counts) {
		atMost(t, c, "the worst rank", n.Worst, 32)
		atMost(t, c, "all ranks", n.All, 5*c.Ranks)
	})
}

func TestShortAllreduceMeetsItsTargets(t *testing.T) {
	sweep(t, combine(call.Allreduce, bothPaths, sweptRanks, []int{1 << 10}), func(t *testing.T, c Case, n Counts) {
		atMost(t, c, "the worst rank", n.Worst, 450)
		atMost(t, c, "all ranks", n.All, 70*c.Ranks)
	})
}

func TestLongAllreduceIsSharedEvenly(t *testing.T) {
	cases := slices.Concat(
		combine(call.Allreduce, bothPaths, sweptRanks, []int{8 << 10}),
		combine(call.Allreduce, bothPaths, []int{128}, []int{32 << 10}),
		combine(call.Allreduce, bothPaths, fewRanks, []int{128 << 10}),
	)
	sweep(t, cases, func(t *testing.T, c Case, n Counts) {
		atMost(t, c, "the worst rank", n.Worst, 7*c.Bytes/lineBytes/2+2*c.Ranks)
	})
}

func TestOtherCollectivesMoveLittleMoreThanTheirData(t *testing.T) {
	var cases []Case
	for _, collective := range []call.Collective{call.ReduceScatter, call.Scan, call.Reduce, call.Gather, call.Scatter, call.Allgather} {
		sizes := []int{8, 1 << 10}
		if collective == call.ReduceScatter || collective == call.Allgather { // their data is quadratic in the ranks
			sizes = []int{8}
			cases = append(cases, combine(collective, bothPaths, fewRanks, []int{1 << 10})...)
		}
		cases = append(cases, combine(collective, bothPaths, sweptRanks, sizes)...)
		cases = append(cases, combine(collective, bothPaths, fewRanks[:2], []int{32 << 10})...)
	}
	sweep(t, cases, func(t *testing.T, c Case, n Counts) {
		atMost(t, c, "all ranks", n.All, 2*c.unavoidable()+5*c.Ranks*n.Meetings)
	})
}

// sweep holds each case to its target, and checks that one more rank never raises the worst rank's count by more than half.
// The meeting itself takes all of that from 8 to 9 ranks, so a short call that adds lines to it is exempt there.
func sweep(t *testing.T, cases []Case, target func(*testing.T, Case, Counts)) {
	t.Parallel()
	counts := measure(t, cases)
	for _, c := range cases {
		if c.Ranks > 8 {
			target(t, c, counts[c])
		}
		fewer := c
		fewer.Ranks--
		addsToMeeting := c.Ranks == 9 && c.Bytes == 8 && c.Collective != call.Allreduce && c.Collective != call.Bcast
		if before, measured := counts[fewer]; measured && !addsToMeeting && 2*counts[c].Worst > 3*before.Worst {
			t.Errorf("%v: %d lines for the worst rank, but %d with one rank fewer", c, counts[c].Worst, before.Worst)
		}
	}
}

func atMost(t *testing.T, c Case, who string, lines, target int) {
	t.Helper()
	if lines > target {
		t.Errorf("%v: %d lines for %s, want at most %d", c, lines, who, target)
	}
}
