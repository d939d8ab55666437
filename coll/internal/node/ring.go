package node

import (
	"cmp"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/internal/threshold"
)

// A call aims at leastSteps, which overlap its copies, unless they would be too short to pay for their meetings.
const leastSteps = 4

const borrowedBytes = leastSlots * threshold.Slot

// A Ring is one member's view of the slots in which all stage their data. A goroutine borrows its own for one call.
type Ring struct {
	sync      *Sync
	slots     uint64 // of each member, a power of two
	slotBytes int
	borrowed  *buffer.Scratch
	tenancy
}

func (r *Ring) init(s *Sync, residency *Residency) {
	r.sync, r.residency = s, residency
	bytes := cmp.Or(s.ringBytes, borrowedBytes)
	r.slotBytes = min(threshold.Slot, bytes/leastSlots)
	r.slots = uint64(bytes / r.slotBytes)
}

// hold comes before a call touches this member's ring.
func (r *Ring) hold() {
	if !r.sync.staged() {
		r.borrowed = buffer.Borrow(borrowedBytes)
		r.sync.rings[r.sync.me] = r.borrowed.Bytes
	} else if r.residency != nil {
		r.residency.admit(r)
	}
}

// release follows every long call that has succeeded.
func (r *Ring) release() {
	if r.borrowed != nil {
		r.borrowed.Return()
		r.borrowed, r.sync.rings[r.sync.me] = nil, nil
	} else if r.residency != nil {
		r.sync.statuses[r.sync.me].finished.Store(r.sync.meeting)
		r.residency.release(r)
	}
}

// stepBytes returns the size of a step, for a call that stages so much.
func (r *Ring) stepBytes(bytes int) int {
	return min(r.slotBytes, max(threshold.LeastStep, bytes/leastSteps))
}

// claim waits until this member's slot for a meeting is free. Only one that runs ahead can find it in use.
func (r *Ring) claim(meeting uint64) error { return r.sync.makeRoom(meeting, r.slots-2) }

// slot returns a member's slot for a meeting.
func (r *Ring) slot(member int, meeting uint64) []byte {
	return r.sync.rings[member][int(meeting&(r.slots-1))*r.slotBytes:][:r.slotBytes]
}
