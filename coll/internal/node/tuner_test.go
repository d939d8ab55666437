package node

import (
	"slices"
	"testing"
	"time"

	"github.com/allfold/allfold/coll/internal/call"
)

// choices returns, for each of so many calls of a part's bytes, whether a process with a ring of
// 2 MiB pulls. cost says how long a call takes, in units that dwarf the real time.
func choices(calls, bytes int, cost func(call int, pulls bool) time.Duration) (pulled []bool) {
	c := &Comm{Segment: &Segment{rings: [][]byte{make([]byte, 2<<20)}}}
	job := new(call.Job)
	job.Collective = call.Alltoall
	for i := range calls {
		pulls := c.prefersPull(job, bytes)
		c.tuner.start = c.tuner.start.Add(-cost(i, pulls) * time.Hour)
		c.tuner.end()
		pulled = append(pulled, pulls)
	}
	return pulled
}

func TestTunerKeepsTheFasterWay(t *testing.T) {
	const calls = 10_000
	for _, pullIsFaster := range []bool{false, true} {
		pulled := choices(calls, 1<<20, func(_ int, pulls bool) time.Duration {
			if pulls == pullIsFaster {
				return 1
			}
			return 2
		})
		const length = 2*trialCalls + 4 // two laps of the ring are four calls
		for end, interval := length, leastInterval; end+interval <= calls; end, interval = end+interval+length, min(2*interval, mostInterval) {
			if i := slices.Index(pulled[end:end+interval], !pullIsFaster); i >= 0 {
				t.Fatalf("call %d pulls: %v, want %v", end+i, !pullIsFaster, pullIsFaster)
			}
		}
		slower := len(slices.DeleteFunc(pulled, func(pulls bool) bool { return pulls == pullIsFaster }))
		if slower == 0 || slower > calls/80 {
			t.Errorf("pull is faster: %v; %d of %d calls went the slower way, want some, and at most %d", pullIsFaster, slower, calls, calls/80)
		}
	}
}

func TestTunerIsNotMisledByAColdRing(t *testing.T) {
	for _, bytes := range []int{128 << 10, 200_000, 512 << 10, 16 << 20} {
		staged := 0
		pulled := choices(70, bytes, func(_ int, pulls bool) time.Duration {
			if pulls {
				return 2
			}
			if staged += bytes; staged <= 4<<20 {
				return 20
			}
			return 1
		})
		if i := slices.Index(pulled[trialCalls:trialCalls+leastInterval+trialCalls], true); i >= 0 {
			t.Errorf("%d bytes: call %d pulls, though staging is faster once the ring is warm", bytes, trialCalls+i)
		}
	}
}

func TestTunerSoonCorrectsItsFirstChoice(t *testing.T) {
	pulled := choices(100, 1<<20, func(call int, pulls bool) time.Duration {
		switch {
		case !pulls:
			return 2
		case call < trialCalls:
			return 3
		}
		return 1
	})
	if pulled[20] || slices.Contains(pulled[60:], false) {
		t.Errorf("pulls: %v; want none after the disturbed first trial, and all from call 60 on", pulled)
	}
}
