package node

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/internal/threshold"
)

const (
	// apart keeps what different members write on different cache lines. x86 fetches its lines of 64 bytes in pairs.
	apart = 128

	radix     = sched.Radix
	radixBits = 3

	// In a tree nobody is more than one meeting ahead.
	treeDepth = 2
	// With flatDepth cells, a member can claim the lines of its next one while the others still read its last.
	flatDepth = 4
	// deepDepth cells let a process that only sends run so many meetings ahead.
	deepDepth = 32

	// A slot is reused after leastSlots meetings at the soonest: see the package comment.
	leastSlots = 4
	// allRingsBytes bounds the rings of a segment, unless that would make their slots too short.
	allRingsBytes = 16 << 20
)

// A cell is what a member, or a group, brings to a meeting.
type cell struct {
	// count is the number of the meeting. In a group's cell it counts the arrivals of all meetings instead.
	count atomic.Uint64
	hash  uint64
	data  [threshold.Inline + threshold.Cell]byte
	_     [apart - 64]byte
}

const cellHeaderBytes = int(unsafe.Offsetof(cell{}.data))

// A status is written by one member, and read only when something is late, has failed or is to be freed.
type status struct {
	arrived  atomic.Uint64 // the last meeting of a tree in which it has done its part
	finished atomic.Uint64 // the last meeting of the last staged call that it has ended
	pinned   atomic.Uint64 // 1 while it touches the buffers of others
	_        [apart - 3*8]byte
}

// A Shape is what decides the layout of a segment. All members have the same.
type Shape struct {
	members   int
	depth     int // cells that take turns, a power of two
	ringBytes int // 0 for goroutines
	claims    int // 0 unless goroutines outnumber the CPUs

	oversubscribed bool // processes need not agree on this
}

// GoroutineShape returns the shape for goroutines on so many CPUs. They are oversubscribed if the ranks of their world outnumber those.
func GoroutineShape(members, cpus int, oversubscribed bool) Shape {
	s := Shape{members: members, depth: flatDepth, oversubscribed: oversubscribed}
	if !s.flat() {
		s.depth = treeDepth
	}
	if s.oversubscribed {
		s.claims = min(members, sharesPerCPU*max(1, cpus))
	}
	return s
}

// ProcessShape returns the shape for processes whose rings may have ringBytes, a power of two.
// A deep one takes more memory, and lets senders run further ahead.
func ProcessShape(members, ringBytes int, deep, oversubscribed bool) Shape {
	affordable := 1 << bits.Len(uint(allRingsBytes/members/2))
	s := GoroutineShape(members, members, false)
	s.ringBytes = max(leastSlots*threshold.LeastStep, min(ringBytes, affordable))
	s.oversubscribed = oversubscribed
	if deep && s.flat() {
		s.depth = deepDepth
	}
	return s
}

func (s *Shape) flat() bool   { return s.members <= radix }
func (s *Shape) staged() bool { return s.ringBytes > 0 }

// Bytes returns the memory that a segment of this shape needs.
func (s Shape) Bytes() int {
	var counting carver
	layOut(&counting, s)
	return counting.used
}

// A Segment is the memory that the members of one communicator share.
type Segment struct {
	Shape
	rings    [][]byte // by member; a goroutine has one only during a call
	cells    []cell
	levels   []int // where each level of the tree starts among the cells' owners; the last has the result alone
	statuses []status
	queues   []atomic.Uint64
	// straggler is a meeting's number, and below it a member before which all have arrived.
	straggler *atomic.Uint64

	exposures []exposure
	shares    []claim
	buffers   *exposedBuffers
}

// NewSegment lays a segment out in memory that started as zeros, on a cache line. Each process does so for itself.
func NewSegment(memory []byte, shape Shape) *Segment {
	s := layOut(&carver{memory: memory}, shape)
	if !s.staged() {
		s.buffers = &exposedBuffers{references: make([]references, s.members)}
	}
	return &s
}

func layOut(c *carver, shape Shape) Segment {
	s := Segment{Shape: shape}
	owners := s.members
	if !s.flat() {
		s.levels = levelsOf(s.members)
		owners = s.levels[len(s.levels)-1] + 1
	}
	if s.staged() || s.flat() {
		s.rings = make([][]byte, s.members)
	}
	for member := range s.rings {
		s.rings[member] = take[byte](c, s.ringBytes)
	}
	s.cells = take[cell](c, owners*s.depth)
	s.statuses = take[status](c, s.members)
	s.queues = take[atomic.Uint64](c, (radix+s.claims)*s.queueWords())
	if words := take[atomic.Uint64](c, 1); words != nil {
		s.straggler = &words[0]
	}
	if !s.staged() {
		s.exposures = take[exposure](c, s.members)
		s.shares = take[claim](c, s.claims)
	}
	return s
}

func levelsOf(members int) []int {
	levels := []int{0}
	for width := members; ; width = ceilDiv(width, radix) {
		levels = append(levels, levels[len(levels)-1]+width)
		if width == 1 {
			return levels
		}
	}
}

// cell goes down through memory from meeting to meeting. A reader's prefetcher runs on
// past the end of a cell, and would otherwise take the lines that the owner writes next.
func (s *Segment) cell(owner int, meeting uint64) *cell {
	return &s.cells[owner*s.depth+int(-meeting)&(s.depth-1)]
}

// A carver hands out consecutive parts of some memory. Without memory it only counts.
type carver struct {
	memory []byte
	used   int
}

// take returns n values, which are free of pointers.
func take[T any](c *carver, n int) (values []T) {
	if c.memory != nil && n > 0 {
		values, _ = buffer.Carve[T](c.memory[c.used:], n)
	}
	c.used += roundUp(n*int(unsafe.Sizeof(*new(T))), apart)
	return values
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }
func roundUp(n, d int) int { return ceilDiv(n, d) * d }
