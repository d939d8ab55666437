package sched

import (
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/internal/threshold"
)

// Sharing says what memory all ranks of a communicator share.
type Sharing uint8

// The kinds of sharing.
const (
	Nothing      Sharing = iota
	AddressSpace         // they are goroutines
	Segment              // they are processes of one host
)

// A NodeAlgorithm is one of those that package node runs under the name "device".
type NodeAlgorithm uint8

// The node algorithms. Each has a file in package node.
const (
	NotOnNode NodeAlgorithm = iota
	Short
	SingleCopyShares
	SingleCopyBlocks
	StagedShares
	StagedBlocks
	ByProtocol
)

// Sizes that package node lays its memory out for.
const (
	// MostWithLongCells ranks may post more than threshold.Inline.
	MostWithLongCells = 16
)

// shortBytes returns the longest src of a Short call, or -1. Every rank reads every cell, which is quadratic work.
func shortBytes(f *Facts) int {
	switch members := f.Size + f.Remote; {
	case members > 64:
		return -1
	case members > MostWithLongCells:
		return threshold.Inline
	case f.Sharing == AddressSpace && !f.Oversubscribed:
		return min(threshold.Cell, 4*threshold.Cell/members) // beyond this, a second synchronization costs less
	}
	return threshold.Cell
}

// Holds reports whether so many ranks can pass elements of a size through the memory that they share.
func (s Sharing) Holds(ranks, elementBytes int) bool {
	return s == AddressSpace || s == Segment && max(8, elementBytes) <= threshold.LeastStep/ranks
}

// Uneven returns the algorithm for a call.Job that is Uneven, as all Phases are.
func (s Sharing) Uneven() NodeAlgorithm {
	if s == Segment {
		return ByProtocol
	}
	return SingleCopyBlocks
}

// hasDevice reports whether package node runs a collective. Between two groups it needs all ranks to know the call.
func hasDevice(c call.Collective, inter bool) bool {
	return !inter || !c.OneWay() && c != call.ReduceScatter
}

// selectOnNode returns NotOnNode if the call needs messages.
func selectOnNode(c call.Collective, f *Facts) NodeAlgorithm {
	switch staged, inter := f.Sharing == Segment, f.Remote > 0; {
	case !f.Sharing.Holds(f.Size+f.Remote, f.ElementBytes) || !hasDevice(c, inter):
		return NotOnNode
	case f.Uneven:
		return f.Sharing.Uneven()
	case f.SrcBytes <= shortBytes(f):
		return Short
	case staged && (c == call.Allreduce || c == call.Reduce) && sharesPay(f):
		return StagedShares
	case staged:
		return StagedBlocks
	case c == call.Barrier || c.Reduces() && !c.Scatters():
		return SingleCopyShares
	}
	return SingleCopyBlocks
}

func sharesPay(f *Facts) bool {
	if f.Remote > 0 {
		return min(f.Size, f.Remote) > 1
	}
	return f.Size > 2 || f.SrcBytes > threshold.ShortPair
}
