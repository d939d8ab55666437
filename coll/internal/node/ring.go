package node

import (
	"cmp"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/invariant"
	"github.com/allfold/allfold/coll/internal/meeting"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// A call aims at leastSteps, which overlap its copies, unless they would be too short to pay for their meetings.
const leastSteps = 4

const borrowedBytes = leastSlots * threshold.Slot

// A Ring is one member's view of the slots in which all stage their data. A goroutine borrows its own for one call.
type Ring struct {
	*Segment
	sync      *meeting.Sync
	slots     uint64 // of each member, a power of two
	slotBytes int
	borrowed  *buffer.Scratch
	tenancy
}

func (r *Ring) init(s *Segment, sync *meeting.Sync, residency *Residency) {
	r.Segment, r.sync = s, sync
	if !s.kept {
		r.residency = residency
	}
	bytes := cmp.Or(s.ringBytes, borrowedBytes)
	r.slotBytes = min(threshold.Slot, bytes/leastSlots)
	r.slots = uint64(bytes / r.slotBytes)
}

// hold comes before a call touches this member's ring.
func (r *Ring) hold() {
	if !r.staged() {
		r.borrowed = buffer.Borrow(borrowedBytes)
		r.rings[r.sync.Me] = r.borrowed.Bytes
	} else if r.residency != nil {
		r.residency.admit(r)
	}
}

// release follows every long call that has succeeded.
func (r *Ring) release() {
	if r.borrowed != nil {
		r.borrowed.Return()
		r.borrowed, r.rings[r.sync.Me] = nil, nil
	} else if r.residency != nil {
		r.statuses[r.sync.Me].finished.Store(r.sync.Number())
		r.residency.release(r)
	}
}

// stepBytes returns the size of a step, for a call that stages so much.
func (r *Ring) stepBytes(bytes int) int {
	return min(r.slotBytes, max(threshold.LeastStep, bytes/leastSteps))
}

// claim waits until this member's slot for a meeting is free. Only one that runs ahead can find it in use.
func (r *Ring) claim(number uint64) error {
	err := r.sync.MakeRoom(number, r.slots-2)
	if invariant.Enabled && err == nil {
		// A slot is last read two meetings after its own, when the results of shares are collected.
		invariant.Check(r.sync.IsFree(number, r.slots, 2), "a member claims a slot only when it is free")
	}
	return err
}

// slot returns a member's slot for a meeting.
func (r *Ring) slot(member int, number uint64) []byte {
	return r.rings[member][int(number&(r.slots-1))*r.slotBytes:][:r.slotBytes]
}
