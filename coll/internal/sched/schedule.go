// Package sched holds the collective algorithms, and the table that chooses among them.
//
// An algorithm is a pure function from a rank's Params to its Schedule: a list
// of sends, receives, reductions and copies. A schedule speaks of blocks, not of
// elements, so one serves every length and the executor is free to segment it.
//
// In the cost formulas p is the number of ranks and n the bytes of the larger
// buffer; α is the time for a message, β for a byte, and γ to reduce a byte.
package sched

// An Area is one of a rank's buffers.
type Area uint8

// The areas. Src and Dst may be the same memory.
const (
	Src Area = iota
	Dst
	TempA
	TempB
	Areas // how many there are
)

// A Span is Count blocks of an area, from block First on.
type Span struct {
	Area         Area
	First, Count int32
	Base         int32 // the block that a temporary starts with, for now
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
)

// A Step is one action of a rank.
type Step struct {
	Kind             Kind
	Peer             int32 // a rank, or Size plus a rank of the remote group
	Dst, Left, Right Span
}

// A Schedule is what one rank does in a collective.
type Schedule struct {
	Steps []Step
	// Vector says that the blocks are parts of one vector, which is segmented as
	// a whole. Otherwise they are the call's own blocks, each segmented alike.
	Vector bool
	// Blocks is how many parts a Vector has, or else the most blocks that any
	// rank puts in one temporary. All ranks have the same.
	Blocks int
	Temps  [Areas]int // the blocks that this rank's temporaries hold
}

// Values of Params.Root on an intercommunicator, in the root's group.
const (
	IsRoot    = -3
	Bystander = -4
)

// Params is all that an algorithm may depend on.
type Params struct {
	Rank, Size int
	Remote     int // the size of the other group of an intercommunicator
	Root       int
	Nodes      *Nodes
	InPlace    bool // only this rank's memory depends on it, never its messages
	Serial     bool // reductions must group as the serial loop does
	Long       bool // bandwidth matters more than latency
}

// Nodes says which ranks share a machine.
type Nodes struct {
	Ranks       [][]int // by node, ascending
	Leaders     []int   // the first of each, ascending
	Of          []int   // by rank: its node
	Consecutive bool    // each node's ranks follow one another
}

// NewNodes groups the ranks that have the same label.
func NewNodes(labels []int) *Nodes {
	n, index := &Nodes{Of: make([]int, len(labels)), Consecutive: true}, map[int]int{}
	for rank, label := range labels {
		node, known := index[label]
		if !known {
			node, index[label] = len(n.Ranks), len(n.Ranks)
			n.Ranks, n.Leaders = append(n.Ranks, nil), append(n.Leaders, rank)
		}
		n.Of[rank], n.Ranks[node] = node, append(n.Ranks[node], rank)
		n.Consecutive = n.Consecutive && node == len(n.Ranks)-1
	}
	return n
}
