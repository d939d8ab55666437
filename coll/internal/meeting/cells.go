// Package meeting is the one way in which ranks that share memory synchronise.
//
// At a meeting each member posts a cell, with its call's signature hash and perhaps some data. Nobody reads
// a member's data before all hashes have matched. Up to eight members read each other's cells. More form a
// tree, in which the last to arrive in a group combines its cells, and all read one result.
//
//	                     result
//	                       │
//	         ┌─────────────┼─────────────┐
//	level 1  ▢             ▢             ▢      a cell for each group of eight
//	      ▢▢▢▢▢▢▢▢      ▢▢▢▢▢▢▢▢        ▢▢▢▢    a cell for each member
//
// Meetings are numbered, and the number picks which of its few cells a member uses. Nothing
// here blocks: a wait that is not over returns progress.OnFlag, and is made again later.
package meeting

import (
	"sync/atomic"
	"unsafe"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/coll/internal/threshold"
)

const (
	// Radix is the size of a group, and RadixBits its logarithm.
	Radix, RadixBits = sched.Radix, 3
	// MemberBits hold the number of any member.
	MemberBits = 21

	// In a tree nobody is more than one meeting ahead.
	treeDepth = 2
	// With flatDepth cells, a member can claim the lines of its next one while the others still read its last.
	flatDepth = 4
	// deepDepth cells let a member that only sends run so many meetings ahead.
	deepDepth = 32
)

// A cell is what a member, or a group, brings to a meeting.
type cell struct {
	// count is the number of the meeting. In a group's cell it counts the arrivals of all meetings instead.
	count atomic.Uint64
	hash  uint64
	data  [threshold.Inline + threshold.Cell]byte
	_     [buffer.Apart - 64]byte
}

const cellHeaderBytes = int(unsafe.Offsetof(cell{}.data))

type counter struct {
	atomic.Uint64
	_ [buffer.Apart - 8]byte
}

// Cells is the shared memory in which some members meet.
type Cells struct {
	Members int

	depth  int // cells that take turns, a power of two
	cells  []cell
	levels []int // where each level of the tree starts among the cells' owners; the last has the result alone

	queues     []atomic.Uint64
	queueWords int
	// arrived has the last meeting of a tree in which each member has done its part. It is read only when one is late.
	// One more counter follows: a meeting's number, and below it a member before which all have arrived.
	arrived []counter
}

// LayOut takes the cells from memory that started as zeros. Deep ones let senders run further
// ahead. There are so many events, beyond the meetings, for which members can park.
func LayOut(memory *buffer.Carver, members int, deep bool, events int) Cells {
	c := Cells{Members: members, depth: flatDepth, queueWords: queueWords(members)}
	owners := members
	if !c.Flat() {
		c.depth, c.levels = treeDepth, levelsOf(members)
		owners = c.levels[len(c.levels)-1] + 1
		c.arrived = buffer.Take[counter](memory, members+1)
	} else if deep {
		c.depth = deepDepth
	}
	c.cells = buffer.Take[cell](memory, owners*c.depth)
	c.queues = buffer.Take[atomic.Uint64](memory, (c.firstEvent()+events)*c.queueWords)
	return c
}

// Flat reports whether the members read each other's cells, without a tree.
func (c *Cells) Flat() bool { return c.Members <= Radix }

// firstEvent comes after the meetings' queues: one for each member, or two for the result of a tree.
func (c *Cells) firstEvent() int { return min(c.Members, Radix) }

func levelsOf(members int) []int {
	levels := []int{0}
	for width := members; ; width = (width + Radix - 1) / Radix {
		levels = append(levels, levels[len(levels)-1]+width)
		if width == 1 {
			return levels
		}
	}
}

// cell goes down through memory from meeting to meeting. A reader's prefetcher runs on
// past the end of a cell, and would otherwise take the lines that the owner writes next.
func (c *Cells) cell(owner int, meeting uint64) *cell {
	return &c.cells[owner*c.depth+int(-meeting)&(c.depth-1)]
}
