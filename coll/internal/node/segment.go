package node

import (
	"sync/atomic"
	"unsafe"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/sched"
)

const (
	// line keeps counters apart. CPUs fetch 64-byte lines in pairs.
	line = 128
	// inlineBytes of data share the cache line of a cell's header.
	inlineBytes = sched.InlineBytes
	cellBytes   = sched.CellBytes
	// Longer data starts on a line of its own.
	inlineAt, dataAt = 0, inlineBytes

	// A member's cells take turns. Those of a process also say how far it may run ahead, as a root.
	goroutineCells, processCells = 4, 32

	// A process stages long data in a ring of slots, which stays in the second-level cache.
	slots, slotBytes = 4, 128 << 10
)

type cell struct {
	call atomic.Uint64
	hash uint64
	data [inlineBytes + cellBytes]byte
	_    [line - 64]byte
}

type counter struct {
	atomic.Uint64
	_ [line - 8]byte
}

type flags struct {
	// Goroutines count calls:
	done   counter // the last whose share this member has finished
	closed counter // member 0's only: the last that all have finished
	pinned counter // 1 while this member touches the buffers of others

	// Processes count steps round the ring:
	staged   counter // the last whose slot this member has filled
	reduced  counter // the last for which its share of the result is in a slot
	consumed counter // the last for which it is done with the slots of all
}

type ring struct {
	slots [slots][slotBytes]byte
	probe probe
}

// A Segment is the memory that the members of one communicator share.
type Segment struct {
	flags    []flags
	cells    []cell         // depth for each member
	depth    uint64         // a power of two
	asleepOn []atomic.Int32 // by member: whom it is parked on, plus one
	sleepers []atomic.Int32 // by member: how many are parked on it

	quickSpins int

	rings []ring // of processes

	exposed []exposure  // of goroutines
	revoked atomic.Bool // a call has failed, and its buffers are the user's again
}

func segmentBytes(members, depth int) int {
	return members * (int(unsafe.Sizeof(flags{})) + depth*int(unsafe.Sizeof(cell{})) + 8)
}

// SharedBytes returns the memory that NewSharedSegment needs.
func SharedBytes(members int) int {
	return members*int(unsafe.Sizeof(ring{})) + segmentBytes(members, processCells)
}

// NewSegment returns a room for goroutines.
func NewSegment(members int, oversubscribed bool) *Segment {
	r := layOut(buffer.Allocate(segmentBytes(members, goroutineCells)), members, goroutineCells, oversubscribed)
	r.exposed = make([]exposure, members)
	return r
}

// NewSharedSegment returns a process's view of a room in memory that started as zeros.
func NewSharedSegment(memory []byte, members int, oversubscribed bool) *Segment {
	rings, memory := buffer.Carve[ring](memory, members)
	r := layOut(memory, members, processCells, oversubscribed)
	r.rings = rings
	return r
}

func layOut(memory []byte, members, depth int, oversubscribed bool) *Segment {
	r := &Segment{depth: uint64(depth), quickSpins: 1}
	r.flags, memory = buffer.Carve[flags](memory, members)
	r.cells, memory = buffer.Carve[cell](memory, members*depth)
	r.asleepOn, memory = buffer.Carve[atomic.Int32](memory, members)
	r.sleepers, _ = buffer.Carve[atomic.Int32](memory, members)
	if !oversubscribed {
		r.quickSpins = 4000
	}
	return r
}
