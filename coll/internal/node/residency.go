package node

import (
	"sync"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/list"
	"github.com/allfold/allfold/coll/internal/transport/shm"
)

// mostResident rings stay in memory between calls. Communicators cannot share rings:
// calls that two ranks start in different orders would wait for each other's.
const mostResident = 16

// MostKept of them may be of Kept segments.
const MostKept = mostResident / 2

// A Residency bounds the memory of a process's rings, whatever the number of its communicators.
type Residency struct {
	mu       sync.Mutex
	resident list.List[Comm] // oldest first, without those that are kept
	count    atomic.Int32
}

const (
	absent uint32 = iota
	resident
	held
)

// ringUse is a member's side of its process's Residency.
type ringUse struct {
	residency   *Residency // nil for goroutines
	holding     bool
	ringState   atomic.Uint32
	inResidency list.Link[Comm]
}

// holdRing comes before a call touches this member's ring.
func (c *Comm) holdRing() {
	if c.holding || c.residency == nil {
		return
	}
	if c.holding = true; !c.ringState.CompareAndSwap(resident, held) {
		r := c.residency
		r.mu.Lock()
		if c.ringState.Swap(held) == absent {
			if r.count.Add(1); !c.keepsRings {
				r.resident.Push(&c.inResidency, c)
			}
		}
		r.mu.Unlock()
	}
}

func (c *Comm) releaseRing() {
	c.holding = false
	if c.ringState.Store(resident); c.residency.count.Load() > mostResident {
		c.residency.trim()
	}
}

// trim frees some of the oldest rings that no member is using. It looks at a few only, since thousands may be in use.
func (r *Residency) trim() {
	const looks = 4
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := 0; i < looks && r.count.Load() > mostResident; i++ {
		c := r.resident.First()
		if c.inResidency.Remove(); !c.evict() {
			r.resident.Push(&c.inResidency, c)
		}
	}
}

// evict frees c's ring unless a member may be using it. The lock is held, so a call that begins meanwhile waits in holdRing.
func (c *Comm) evict() bool {
	if !c.ringState.CompareAndSwap(resident, absent) {
		return false
	}
	if !c.allConsumed() {
		c.ringState.Store(resident)
		return false
	}
	shm.Discard(c.rings[c.me])
	c.residency.count.Add(-1)
	return true
}

func (c *Comm) allConsumed() bool {
	for member := range c.flags {
		if c.flags[member][consumed].Load() < c.flags[c.me][consumed].Load() {
			return false
		}
	}
	return true
}

// Detach comes before the segment is unmapped. c may be nil.
func (c *Comm) Detach() {
	if c == nil || c.residency == nil {
		return
	}
	c.residency.mu.Lock()
	defer c.residency.mu.Unlock()
	if c.inResidency.Remove(); c.ringState.Swap(absent) != absent {
		c.residency.count.Add(-1)
	}
}
