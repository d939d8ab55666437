package node

import (
	"sync"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/list"
)

// MostResident rings stay in memory between calls. Communicators cannot share rings:
// calls that two ranks start in different orders would wait for each other's.
const MostResident = 16

// A Residency bounds the memory of a process's rings, whatever the number of its communicators.
type Residency struct {
	// Discard frees a ring's pages.
	Discard func(memory []byte)

	mu       sync.Mutex
	resident list.List[Ring] // oldest first
	count    atomic.Int32
}

// The states of a ring.
const (
	absent uint32 = iota
	resident
	held
)

// A tenancy is a ring's side of its process's Residency.
type tenancy struct {
	residency   *Residency // or nil
	state       atomic.Uint32
	inResidency list.Link[Ring]
}

// admit keeps a ring from being freed, until release.
func (r *Residency) admit(ring *Ring) {
	if ring.state.CompareAndSwap(resident, held) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if ring.state.Swap(held) == absent {
		r.count.Add(1)
		r.resident.Push(&ring.inResidency, ring)
	}
}

func (r *Residency) release(ring *Ring) {
	ring.state.Store(resident)
	if r.count.Load() > MostResident {
		r.trim()
	}
}

// trim frees some of the oldest rings that no member is using. It looks at a few only, since thousands may be in use.
func (r *Residency) trim() {
	const looks = 4
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := 0; i < looks && r.count.Load() > MostResident; i++ {
		oldest := r.resident.First()
		oldest.inResidency.Remove()
		if !oldest.evict() {
			r.resident.Push(&oldest.inResidency, oldest)
		}
	}
}

// evict frees r unless a member may be using it. The lock is held, so a call that begins meanwhile waits in admit.
func (r *Ring) evict() bool {
	if !r.state.CompareAndSwap(resident, absent) {
		return false
	}
	statuses, me := r.statuses, r.sync.Me
	for member := range statuses {
		if statuses[member].finished.Load() < statuses[me].finished.Load() {
			r.state.Store(resident)
			return false
		}
	}
	r.residency.Discard(r.rings[me])
	r.residency.count.Add(-1)
	return true
}

func (r *Ring) leaveResidency() {
	if r.residency == nil {
		return
	}
	r.residency.mu.Lock()
	defer r.residency.mu.Unlock()
	r.inResidency.Remove()
	if r.state.Swap(absent) != absent {
		r.residency.count.Add(-1)
	}
}
