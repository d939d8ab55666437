// Package affinity keeps the unbound ranks of a host off each other's CPUs.
//
// Linux can wake a thread on its waker's CPU, and is slow to part two that keep yielding to
// each other. They may then share that CPU for tens of milliseconds, while another is idle.
package affinity

import (
	"sync/atomic"
	"time"
)

// A rank that has moved stays for a time between these, which doubles while it keeps having to.
// If the kernel keeps undoing its moves, the other CPUs are probably busy.
const leastStay, mostStay = time.Millisecond, time.Second

// A Table says on which CPU each rank of a host has last waited. Its methods accept nil.
type Table struct {
	cpus []atomic.Int32 // shared, by local rank: the CPU's number plus one, or 0
	me   int

	movedAt, stay time.Duration
}

// NewTable returns one rank's view of memory that all the ranks of its host share, and that starts as zeros.
func NewTable(shared []atomic.Int32, localRank int) *Table {
	return &Table{cpus: shared, me: localRank}
}

// Record enters the caller's CPU.
func (t *Table) Record() {
	if t == nil {
		return
	}
	if entry, mine := int32(currentCPU()+1), &t.cpus[t.me]; mine.Load() != entry {
		mine.Store(entry)
	}
}

// Separate moves the calling thread to a CPU without a rank, if it has another rank's. Its affinity ends as it was.
func (t *Table) Separate(now time.Duration) {
	if t == nil || now < t.movedAt+t.stay {
		return
	}
	if t.Record(); !t.sharesCPU() {
		return
	}
	if now > t.movedAt+4*t.stay {
		t.stay = 0
	}
	t.movedAt, t.stay = now, min(max(2*t.stay, leastStay), mostStay)
	taken := make([]int, len(t.cpus))
	for rank := range t.cpus {
		taken[rank] = int(t.cpus[rank].Load()) - 1
	}
	t.cpus[t.me].Store(0) // the other rank runs next, and must not follow
	moveOff(taken)
	t.Record()
}

func (t *Table) sharesCPU() bool {
	mine := t.cpus[t.me].Load()
	for rank := range t.cpus {
		if rank != t.me && mine != 0 && t.cpus[rank].Load() == mine {
			return true
		}
	}
	return false
}
