// Package sched holds the collective algorithms, and the table that chooses among them.
//
// An algorithm is a pure function from a rank's Params to its Schedule: a list
// of sends, receives, reductions and copies. A schedule speaks of blocks, not of
// elements, so one serves every length and the executor is free to segment it.
// A node-aware algorithm is a sequence of phases over subgroups: the ranks of a node,
// which work through package node, and one rank from each node, which run a flat algorithm.
//
// In the cost formulas p is the number of ranks and n the bytes of the larger
// buffer, on h nodes of k ranks; α is the time for a message, β for a byte, and γ to reduce a byte.
package sched

import (
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// An Area is one of a rank's buffers.
type Area uint8

// The areas. Src and Dst may be the same memory.
const (
	Src Area = iota
	Dst
	TempA
	TempB
	TempC
	NodeA // these three are the Temps of a node's phase that runs as messages
	NodeB
	NodeC
	Partial // what passes from one phase to the next
	WideSrc // Src and Dst as float32
	WideDst
	Areas // how many there are
)

// A Span is Count blocks of an area, from block First on.
type Span struct {
	Area         Area
	First, Count int32
	Base         int32 // the block that a temporary starts with, for now
	Slot         int32 // or else it starts after room for so many blocks of any length
}

// A Kind is what a step does.
type Kind uint8

// The kinds. Sends and receives only begin; they are complete after the next Wait.
const (
	Send   Kind = iota // Left to Peer
	Recv               // Dst from Peer
	Wait               // for all sends and receives so far
	Copy               // Dst = Left
	Reduce             // Dst = Left op Right
	Divide             // Dst /= Divisor
	OnNode             // Phases[Peer], with the node's other ranks
)

// A Step is one action of a rank.
type Step struct {
	Kind             Kind
	Peer             int32 // a rank, or Size plus a rank of the remote group
	Dst, Left, Right Span
	Divisor          float32
}

// A Phase is a collective of a node's ranks, through their shared memory.
type Phase struct {
	// ReduceScatterv reduces each of the Parts to its rank's Into. Gatherv and Allgatherv copy each from its rank.
	Collective call.Collective
	Parts      []Span // by local rank
	Into       Span
	Root       int     // a local rank
	Divisor    float32 // of a reduction, or 0
	// The passes that are in flight take turns at the node, in one order on all its ranks.
	// A pass keeps the turn until one of its phases Yields it. A phase does so if messages follow it.
	Yields bool
}

// A Schedule is what one rank does in a collective.
type Schedule struct {
	Steps  []Step
	Phases []Phase
	Temps  [Areas]int  // the blocks that this rank's temporaries hold
	Wide   [Areas]bool // which hold float32 in the place of halves; Copy and Reduce convert

	// The remaining fields are the same on all ranks.

	// Vector says that the blocks are parts of one vector, which is segmented as
	// a whole. Otherwise they are the call's own blocks, each segmented alike.
	Vector bool
	// Blocks is how many parts a Vector has, or else how many blocks a whole temporary has.
	Blocks int
	// Held and Widest are the most blocks that any rank has in one temporary, and in one message.
	Held, Widest int
	// Passes is how many segments it takes to keep all phases or links busy.
	Passes int
}

// Segment returns how many bytes of each block one pass covers, up to most. The longest block has longest bytes.
func (s *Schedule) Segment(longest, most int) int {
	room := threshold.Temporary
	if s.Wide[TempB] {
		room /= 2
	}
	most = min(most, room/s.Held)
	if s.Passes > 1 {
		return min(most, max(threshold.LeastSegment/s.Widest, longest/s.Passes+1))
	}
	return most
}

// Values of Params.Root on an intercommunicator, in the root's group.
const (
	IsRoot    = -3
	Bystander = -4
)

// Params is all that an algorithm may depend on.
type Params struct {
	Rank, Size  int
	Remote      int // the size of the other group of an intercommunicator
	Root        int
	Nodes       *Nodes // of this rank's group
	InPlace     bool   // only this rank's memory depends on it, never its messages
	Shared      bool   // this rank's node can run Phases; no other node's messages depend on it
	Serial      bool   // reductions must group as the serial loop does
	Commutative bool
	Average     bool

	// Selection sets the rest.
	Long      bool // bandwidth matters more than latency
	Precision Precision
	Method    Method
	// Rails is how many parts of the data cross between nodes side by side, each reduced and sent by one rank of each node.
	Rails int
}

// A Precision says how a Sum of halves is rounded.
type Precision uint8

// The precisions.
const (
	EachStep     Precision = iota // as the op does; also for all other elements
	Accumulating                  // halves travel, and each rank adds those that it gets in float32
	Widened                       // float32 travels
)

// A Method is what a node-aware algorithm does between nodes.
type Method uint8

// The methods.
const (
	Tree     Method = iota // whole vectors, in log h rounds
	Halving                // parts of them, in log h rounds
	Ring                   // a part to the next node, in h rounds
	Direct                 // a part to its owner, in h rounds
	Pipeline               // segments, from node to node
)
