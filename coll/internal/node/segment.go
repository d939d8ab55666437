package node

import (
	"math/bits"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/meeting"
	"github.com/allfold/allfold/coll/internal/threshold"
)

const (
	// A slot is reused after leastSlots meetings at the soonest: see the package comment.
	leastSlots = 4
	// allRingsBytes bounds the rings of a segment, unless that would make their slots too short.
	allRingsBytes = 16 << 20
)

// A status is written by one member, and read only when a call has failed or a ring is to be freed.
type status struct {
	finished atomic.Uint64 // the last meeting of the last staged call that it has ended
	pinned   atomic.Uint64 // 1 while it touches the buffers of others
	_        [buffer.Apart - 2*8]byte
}

// A Shape is what decides the layout of a segment. All members have the same.
type Shape struct {
	members   int
	ringBytes int // 0 for goroutines
	deep      bool
	kept      bool // the rings of two processes, which no Residency frees
	claims    int  // 0 unless goroutines outnumber the CPUs

	patience meeting.Patience // processes need not agree on this
}

// GoroutineShape returns the shape for goroutines on so many CPUs. They are oversubscribed if the ranks of their world outnumber those.
func GoroutineShape(members, cpus int, oversubscribed bool) Shape {
	if oversubscribed {
		return Shape{members: members, claims: min(members, sharesPerCPU*cpus), patience: meeting.Yields}
	}
	return Shape{members: members}
}

// ProcessShape returns the shape for processes whose rings may have ringBytes, a power of two.
// A deep one takes more memory, and lets senders run further ahead.
func ProcessShape(members, ringBytes int, deep, oversubscribed bool) Shape {
	affordable := 1 << bits.Len(uint(allRingsBytes/members/2))
	s := Shape{members: members, ringBytes: max(leastSlots*threshold.LeastStep, min(ringBytes, affordable)), deep: deep}
	if oversubscribed {
		s.patience = meeting.Pauses
	}
	return s
}

// Keep lets two processes use each other's rings, which then stay in memory. It does not change the layout.
func (s *Shape) Keep() { s.kept = s.members == 2 }

func (s *Shape) staged() bool { return s.ringBytes > 0 }

// Bytes returns the memory that a segment of this shape needs.
func (s Shape) Bytes() int {
	var counting buffer.Carver
	layOut(&counting, s)
	return counting.Used
}

// A Segment is the memory that the members of one communicator share.
type Segment struct {
	Shape
	rings    [][]byte // by member; a goroutine has one only during a call
	cells    meeting.Cells
	statuses []status

	exposures []exposure
	shares    []claim
	buffers   *exposedBuffers
}

// NewSegment lays a segment out in memory that started as zeros, on a cache line. Each process does so for itself.
func NewSegment(memory []byte, shape Shape) *Segment {
	s := layOut(&buffer.Carver{Memory: memory}, shape)
	if !s.staged() {
		s.buffers = &exposedBuffers{references: make([]references, s.members)}
	}
	return &s
}

func layOut(c *buffer.Carver, shape Shape) Segment {
	s := Segment{Shape: shape}
	if s.staged() || s.members <= meeting.Radix {
		s.rings = make([][]byte, s.members)
	}
	for member := range s.rings {
		s.rings[member] = buffer.Take[byte](c, s.ringBytes)
	}
	s.cells = meeting.LayOut(c, s.members, s.deep, s.claims)
	s.statuses = buffer.Take[status](c, s.members)
	if !s.staged() {
		s.exposures = buffer.Take[exposure](c, s.members)
		s.shares = buffer.Take[claim](c, s.claims)
	}
	return s
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }
func roundUp(n, d int) int { return ceilDiv(n, d) * d }
