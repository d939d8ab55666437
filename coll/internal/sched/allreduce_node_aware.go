package sched

import "github.com/allfold/allfold/coll/internal/match"

// allreduceNodeAware has each rank of a node reduce its rails over the node, allreduce
// each with that rail's rank on the other nodes, and share the results within the node.
// A noncommutative op needs each node's ranks to be consecutive.
//
// Cost for a long vector: 2n(h-1)/h bytes on each node's link, and nγ.
func allreduceNodeAware(b *Builder) {
	flat := allreduceRecursiveDoubling
	divisor := b.lastDivisor(true)
	b.cutRails()
	switch b.Method {
	case Halving:
		flat = allreduceReduceScatterAllgather
	case Ring:
		flat = allreduceRing
	case Direct:
		flat = func(b *Builder) {
			b.vector(b.Size)
			b.reduceDirect(b.everyone(), func(rank int) Span { return block(Src, rank) }, block(Dst, b.Rank), TempA, divisor)
			b.ringAllgather(-1)
		}
	}
	parts, rails := b.shares(Src)
	held := b.nodeReduce(parts, Span{Area: Dst}, true)
	for _, rail := range rails {
		b.embed(flat, embedding{group: b.rail(rail), src: b.railBlocks(held, rail), dst: b.railBlocks(b.whole(Dst), rail)})
	}
	parts, _ = b.shares(Dst)
	b.nodeGather(parts, toAll, false)
}

// cutRails declares a vector with as many parts on each rail as the Method needs.
func (b *Builder) cutRails() (parts int) {
	nodes := len(b.Nodes.Leaders)
	parts = 1
	b.Held, b.Widest = 1, 1
	b.Passes = match.Lanes
	switch b.Method {
	case Halving:
		parts = floorPow2(nodes)
		b.Held, b.Widest = parts, parts
	case Ring, Direct:
		parts = nodes
	case Pipeline:
		b.Passes = pipelinePasses(nodes)
	}
	b.vector(b.Rails * parts)
	return parts
}
