package sched

import (
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// Sharing says what all ranks of a communicator share.
type Sharing uint8

// The kinds of sharing.
const (
	Nothing      Sharing = iota
	Segment              // they are processes of one host
	AddressSpace         // they are goroutines
	Threads              // they are goroutines, and take turns on the CPUs
)

// Radix ranks of a node read each other's cells. More meet in a tree of such groups. Eight cores share a cache on many CPUs.
const Radix = 8

// Holds reports whether so many ranks can pass elements of a size through the memory that they share.
// A step between processes has an element and its block's length for each rank.
func (s Sharing) Holds(ranks, elementBytes int) bool {
	const lengthBytes, alignment = 8, 128
	return s >= AddressSpace || s == Segment && elementBytes+lengthBytes <= (threshold.LeastStep-alignment)/ranks
}

// A NodeAlgorithm is one of those that package node runs under the name "device".
type NodeAlgorithm uint8

// The node algorithms.
const (
	NotOnNode     NodeAlgorithm = iota
	Short                       // one meeting, with the data in the cells
	ShortOrBlocks               // a meeting that shows whether an uneven call is Short, and if not Blocks
	Blocks                      // each rank fetches the blocks that are meant for it
	ClaimedShares               // PushedShares, by whichever goroutines run first
	TunedShares                 // PushedShares, or Shares through rings if that has timed faster
	PushedShares                // each goroutine folds a share into every dst
	Shares                      // each rank folds a share, and collects the others'
)

// nodeTable lists the node algorithms. The first that applies is taken. Only Short in a tree
// regroups operands, so a result depends on the number of ranks and the length alone.
var nodeTable = [...]struct {
	name    string
	applies func(call.Collective, *Facts) bool
}{
	NotOnNode:     {"messages", needsMessages},
	Short:         {"short", fitsCells},
	ShortOrBlocks: {"short or blocks", func(_ call.Collective, f *Facts) bool { return f.Uneven && !inTree(f) }},
	Blocks:        {"blocks", func(c call.Collective, f *Facts) bool { return !sharesPay(c, f) }},
	ClaimedShares: {"claimed shares", func(_ call.Collective, f *Facts) bool { return f.Sharing == Threads && f.Remote == 0 }},
	TunedShares:   {"tuned shares", tuningPays},
	PushedShares:  {"pushed shares", pushingPays},
	Shares:        {"shares", func(call.Collective, *Facts) bool { return true }},
}

func (a NodeAlgorithm) String() string { return nodeTable[a].name }

func selectOnNode(c call.Collective, f *Facts) (a NodeAlgorithm) {
	for !nodeTable[a].applies(c, f) {
		a++
	}
	return a
}

// hasDevice reports whether package node runs a collective. Between two groups it needs all ranks to know the call.
func hasDevice(c call.Collective, inter bool) bool {
	return !inter || !c.OneWay() && c != call.ReduceScatter
}

func needsMessages(c call.Collective, f *Facts) bool {
	return !f.Sharing.Holds(f.Size+f.Remote, f.ElementBytes) || !hasDevice(c, f.Remote > 0)
}

func inTree(f *Facts) bool { return f.Size+f.Remote > Radix }

func fitsCells(c call.Collective, f *Facts) bool {
	switch {
	case f.Uneven:
		return false
	case !inTree(f) || !c.Reduces():
		return f.SrcBytes <= threshold.Cell
	case f.Serial || f.Wide || f.Remote > 0: // a tree would regroup, round at each level, or mix the two groups
		return false
	case c.Prefix(): // a tree moves a scan's lines six times, and shares four
		return f.SrcBytes <= threshold.Inline
	}
	return f.SrcBytes <= threshold.Cell
}

// sharesPay reports whether ranks should divide a reduction, rather than each fold all of its own result.
func sharesPay(c call.Collective, f *Facts) bool {
	switch {
	case !c.Reduces():
		return false
	case c == call.ReduceScatter: // its blocks are shares already, unless many lie on one cache line
		return inTree(f) && f.SrcBytes < threshold.TinyBlock*f.Size
	case f.Sharing != Segment:
		return true
	case f.Remote > 0:
		return min(f.Size, f.Remote) > 1
	}
	return f.Size > 2 || c == call.Allreduce && f.SrcBytes > threshold.ShortPair
}

func tuningPays(c call.Collective, f *Facts) bool {
	fewGoroutines := f.Sharing == AddressSpace && f.Remote == 0 && 1 < f.Size && !inTree(f)
	return c == call.Allreduce && fewGoroutines && f.SrcBytes >= threshold.Tuned && Segment.Holds(f.Size, f.ElementBytes)
}

// pushingPays holds while the ranks are few, or a line of the result goes to one of them only.
func pushingPays(c call.Collective, f *Facts) bool {
	return f.Sharing != Segment && (!inTree(f) || c.OneWay())
}
