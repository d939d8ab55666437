//go:build linux

package node

import (
	"errors"
	"math"
	"sync/atomic"
	"testing"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/transport/shm"
	"github.com/allfold/allfold/coll/internal/transport/wire"
	"github.com/allfold/allfold/internal/threshold"
)

var pullable = []call.Collective{call.Alltoall, call.Bcast, call.Scatter, call.Allgather, call.ReduceScatter}

// countReads has every read after the first so many fail, and leave rubbish behind.
func countReads(t *testing.T, allowed int64) *atomic.Int64 {
	reads := new(atomic.Int64)
	readProcess = func(pid int, dst []byte, at wire.Location) error {
		if reads.Add(1) > allowed {
			dst[0] = ^dst[0]
			return errors.ErrUnsupported
		}
		return shm.Pull(pid, dst, at)
	}
	t.Cleanup(func() { readProcess = shm.Pull })
	return reads
}

func TestPullingAndStagingAlternate(t *testing.T) {
	for _, c := range pullable {
		reads := countReads(t, math.MaxInt64)
		asProcesses(func(b *Comm) {
			warmUp := 2 * len(b.rings[b.me]) / threshold.Pulled
			for range 2*trialCalls + warmUp + 2 {
				for _, n := range []int{threshold.Pulled / 8, 3, 70_001} {
					exercise(t, b, c, n)
				}
			}
		})
		if reads.Load() == 0 {
			t.Errorf("%v has never pulled", c)
		}
	}
}

func TestMembersThatChooseDifferentlyAllStage(t *testing.T) {
	reads := countReads(t, math.MaxInt64)
	const n = 40_001
	asProcesses(func(b *Comm) {
		for _, c := range []call.Collective{call.Alltoall, call.Allgather, call.ReduceScatter} {
			for lap := range uint64(2) { // the slots are transposed on one of them
				for (b.steps+1)/b.slots%2 != lap {
					exercise(t, b, call.Bcast, 1000)
				}
				b.tuner = tuner{}
				for range trialCalls * (b.me % 2) {
					b.tuner.prefersDirect(c, 8*n, 0)
				}
				exercise(t, b, c, n)
				exercise(t, b, c, 5)
			}
		}
	})
	if reads.Load() != 0 {
		t.Errorf("%d reads, though member 1 has staged", reads.Load())
	}
}

func TestPullingWithDescriptorsInCellsAndInSlots(t *testing.T) {
	for _, members := range []int{mostDescribedInCell, mostDescribedInCell + 1} {
		reads := countReads(t, math.MaxInt64)
		onSegment(members, Kept, func(b *Comm) { exercise(t, b, call.Scatter, threshold.Pulled/8) })
		if want := int64(members - 1); reads.Load() != want {
			t.Errorf("%d members: %d reads, want %d", members, reads.Load(), want)
		}
	}
}

func TestDeniedReadRepeatsTheCallAndEndsPulling(t *testing.T) {
	for _, c := range pullable {
		for _, allowed := range []int64{0, 1, 3} {
			reads := countReads(t, allowed)
			asProcesses(func(b *Comm) {
				for range trialCalls {
					exercise(t, b, c, 70_001)
				}
			})
			if n := reads.Load(); n <= allowed || n > allowed+members {
				t.Errorf("%v: %d reads, of which %d were allowed; want a failure on one to %d members", c, n, allowed, members)
			}
		}
	}
}
