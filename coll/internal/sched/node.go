package sched

import "github.com/allfold/allfold/coll/internal/call"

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
)

// Sizes that package node lays its memory out for.
const (
	// CellBytes is the longest src of a Short call. InlineBytes of it can share the cache line of its flag.
	CellBytes, InlineBytes = 1024, 48
	// LeastStepBytes is the shortest step of a staged call. It must hold an element for each rank.
	LeastStepBytes = 32 << 10
)

// Up to shortPair bytes, two processes each reduce the whole vector, which saves a synchronization.
const shortPair = 8 << 10

// shortBytes returns the longest src of a Short call, or -1. Every rank reads every cell, which is quadratic work.
func shortBytes(f *Facts) int {
	switch {
	case f.Size > 64:
		return -1
	case f.Size > 16:
		return InlineBytes
	case f.Sharing == AddressSpace && !f.Oversubscribed:
		return min(CellBytes, 4*CellBytes/f.Size) // beyond this, a second synchronization costs less
	}
	return CellBytes
}

// selectOnNode returns NotOnNode if the call needs messages.
func selectOnNode(c call.Collective, f *Facts) NodeAlgorithm {
	switch staged := f.Sharing == Segment; {
	case f.Sharing == Nothing, staged && (c.Irregular() || f.ElementBytes > LeastStepBytes/f.Size):
		return NotOnNode
	case !c.Irregular() && f.SrcBytes <= shortBytes(f):
		return Short
	case staged && (c == call.Allreduce || c == call.Reduce) && (f.Size > 2 || f.SrcBytes > shortPair):
		return StagedShares
	case staged:
		return StagedBlocks
	case c == call.Barrier || c.Reduces() && !c.Scatters():
		return SingleCopyShares
	}
	return SingleCopyBlocks
}
