package node

import (
	"testing"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/progress"
)

// Another member may write in a kept ring before its owner has entered the call.
func TestKeptRingsCountButAreNeverFreed(t *testing.T) {
	var residency Residency
	var comms []*Comm
	memory := buffer.Allocate(SharedBytes(1, cache.LeastRing))
	for i := range 3 * mostResident {
		grade := Deep
		if i < MostKept {
			grade = Kept
		}
		c := NewSharedSegment(memory, 1, cache.LeastRing, grade, true).Attach(0, nil, new(progress.Context), &residency)
		c.holdRing()
		c.releaseRing()
		comms = append(comms, c)
	}
	for i, c := range comms {
		if got, want := c.ringState.Load() == resident, i < MostKept || i >= len(comms)-(mostResident-MostKept); got != want {
			t.Errorf("ring %d is resident: %v, want %v", i, got, want)
		}
	}
	for _, c := range comms {
		c.Detach()
	}
	if n := residency.count.Load(); n != 0 {
		t.Errorf("%d rings are still counted", n)
	}
}
