package node

import (
	"sync/atomic"
	"unsafe"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/internal/threshold"
)

const (
	// line keeps counters apart. CPUs fetch 64-byte lines in pairs.
	line = 128
	// inlineBytes of data share the cache line of a cell's header.
	inlineBytes = threshold.Inline
	cellBytes   = threshold.Cell
	// Longer data starts on a line of its own.
	inlineAt, dataAt = 0, inlineBytes

	// A member's cells take turns. Those of a process also say how far it may run ahead, as a root.
	fewCells, manyCells = 4, 32
)

const cellHeaderBytes = int(unsafe.Offsetof(cell{}.data))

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

type counterName uint8

const (
	// Goroutines count calls:
	done   counterName = iota // the last whose share this member has finished
	closed                    // member 0's only: the last that all have finished
	pinned                    // 1 while this member touches the buffers of others

	// Processes count steps round the ring:
	staged   // the last whose slot this member has filled
	reduced  // the last for which its share of the result is in a slot
	consumed // the last for which it is done with the slots of all

	counters
	inCell // not among the flags: the call of a cell
)

type flags [counters]counter

// A Segment is the memory that the members of one communicator share.
type Segment struct {
	flags       []flags
	cells       []byte         // depth for each member,
	cellPitch   uint64         // so far apart. Where only their first lines are used, they overlap
	depth       uint64         // a power of two
	asleepOn    []atomic.Int32 // by member: whom it is parked on, plus one
	sleepers    []atomic.Int32 // by member: how many are parked on it
	lastSleeper []atomic.Int32 // and which came last

	quickSpins int
	takesTurns bool // the members are goroutines, and outnumber the CPUs

	rings      [][]byte       // by member; a goroutine has one only during a call
	slots      uint64         // in each, a power of two
	keepsRings bool           // between calls, whatever the Residency
	denied     *atomic.Uint64 // the first call in which a pull has failed

	references []references    // of goroutines
	claims     []atomic.Uint64 // by share, if they take turns
	revoked    atomic.Int32    // one more than a member whose call has failed, and whose buffers are the user's again
	drained    atomic.Bool     // the pins from before that have ended, so later failures need not look at them all
}

const cellSize = int(unsafe.Sizeof(cell{}))

// cell goes down through memory from call to call. A reader's prefetcher runs on past
// the end of a cell, and would otherwise take the lines that the owner writes next.
func (s *Segment) cell(member int, call uint64) *cell {
	return (*cell)(unsafe.Pointer(&s.cells[(uint64(member)*s.depth+(-call)&(s.depth-1))*s.cellPitch]))
}

// exposure is for a goroutine that this one has met in the running call.
func (c *Comm) exposure(member int) *exposure {
	const _ = inlineBytes - unsafe.Sizeof(exposure{}) // it fits
	return (*exposure)(unsafe.Pointer(&c.cell(member, c.calls).data))
}

func cellsBytes(cells, pitch int) int { return (cells-1)*pitch + cellSize }

func segmentBytes(members, depth, cellPitch int) int {
	return members*(int(unsafe.Sizeof(flags{}))+12) + cellsBytes(members*depth, cellPitch)
}

// SharedBytes returns the memory that NewSharedSegment needs.
func SharedBytes(members, ringBytes int) int {
	return members*ringBytes + line + segmentBytes(members, manyCells, cellSize)
}

// NewSegment returns a segment for goroutines.
func NewSegment(members int, oversubscribed bool) *Segment {
	pitch := cellSize
	if members > sched.MostWithLongCells {
		pitch = line
	}
	s := layOut(buffer.Allocate(segmentBytes(members, fewCells, pitch)), members, fewCells, pitch, oversubscribed)
	s.references, s.takesTurns = make([]references, members), oversubscribed
	if oversubscribed {
		s.claims = make([]atomic.Uint64, members)
	} else {
		s.rings, s.slots = make([][]byte, members), cache.LeastRing/threshold.Slot
	}
	return s
}

// A Grade is how much memory a process's segment may use. Each includes the ones before it.
type Grade uint8

// The grades.
const (
	Basic Grade = iota + 1
	Deep        // it has manyCells
	Kept        // its rings are never freed. A process has at most MostKept of these
)

// NewSharedSegment returns a process's view of a segment in memory that started as zeros.
// Each member has a ring of some cache.RingBytes.
func NewSharedSegment(memory []byte, members, ringBytes int, grade Grade, oversubscribed bool) *Segment {
	cells := fewCells
	if grade >= Deep {
		cells = manyCells
	}
	rings := make([][]byte, members)
	for i := range rings {
		rings[i], memory = buffer.Carve[byte](memory, ringBytes)
	}
	denied, memory := buffer.Carve[counter](memory, 1)
	s := layOut(memory, members, cells, cellSize, oversubscribed)
	s.rings, s.slots, s.denied = rings, uint64(ringBytes/threshold.Slot), &denied[0].Uint64
	s.keepsRings = grade == Kept
	return s
}

func layOut(memory []byte, members, depth, cellPitch int, oversubscribed bool) *Segment {
	s := &Segment{depth: uint64(depth), cellPitch: uint64(cellPitch), quickSpins: 1}
	s.flags, memory = buffer.Carve[flags](memory, members)
	s.cells, memory = buffer.Carve[byte](memory, cellsBytes(members*depth, cellPitch))
	s.asleepOn, memory = buffer.Carve[atomic.Int32](memory, members)
	s.sleepers, memory = buffer.Carve[atomic.Int32](memory, members)
	s.lastSleeper, _ = buffer.Carve[atomic.Int32](memory, members)
	if !oversubscribed {
		s.quickSpins = 4000
	}
	return s
}
