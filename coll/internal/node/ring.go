package node

import (
	"cmp"
	"math/bits"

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

// slot returns so many bytes of a member's slot for a meeting. With each lap of the ring they move on
// within the slot, so that short steps too write lines that have left their readers' caches.
func (r *Ring) slot(member int, meeting uint64, bytes int) []byte {
	pitch := uint32(max(bytes, 1)+apart-1) &^ (apart - 1)
	lap := uint32(meeting >> bits.TrailingZeros64(r.slots))
	offset := int(lap % (uint32(r.slotBytes) / pitch) * pitch)
	return r.sync.rings[member][int(meeting&(r.slots-1))*r.slotBytes+offset:][:bytes]
}

// warmSlot returns a slot from the first part of the ring. It is for a member that writes the lines
// that it has read last, and so gains if they are still in its cache.
func (r *Ring) warmSlot(member int, meeting uint64) []byte {
	slots := max(leastSlots, r.slots/2)
	return r.sync.rings[member][int(meeting&(slots-1))*r.slotBytes:][:r.slotBytes]
}
