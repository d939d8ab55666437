package sched

import "github.com/allfold/allfold/coll/internal/match"

// allgatherNodeAware brings each block to one rank of each node, which shares it there.
//
// Cost: n(h-1)/h bytes on each node's link; (h-1)α for long blocks, and else ⌈log h⌉α.
func allgatherNodeAware(b *Builder) {
	if b.Method == Ring {
		b.allgatherRingOfNodes()
	} else {
		b.allgatherAmongLeaders()
	}
}

// allgatherRingOfNodes passes each node's blocks round the nodes, a block through each
// local rank. A node shares them while it sends them on.
func (b *Builder) allgatherRingOfNodes() {
	b.Passes = match.Lanes
	nodes, node := b.Nodes.Ranks, b.node()
	b.copy(block(Dst, b.Rank), block(Src, 0))
	for round := range nodes {
		arrived, coming := b.nodeAt(-round), b.nodeAt(-round-1)
		if round < len(nodes)-1 {
			for _, i := range b.turns(coming) {
				b.recv(handler(b.nodeAt(-1), i), block(Dst, coming[i]))
			}
			for _, i := range b.turns(arrived) {
				b.send(handler(b.nodeAt(1), i), block(Dst, arrived[i]))
			}
		}
		for ; len(arrived) > 0; arrived = arrived[min(node.size, len(arrived)):] {
			b.nodeGather(b.blocksOf(arrived, Dst), toAll, len(arrived) <= node.size)
		}
		b.wait()
	}
}

// allgatherAmongLeaders lays the blocks out node by node, so that each round is one message or two.
func (b *Builder) allgatherAmongLeaders() {
	area := Dst
	starts := []int{0} // of each node's blocks
	b.Blocks, b.Held = b.Size, 1
	if !b.Nodes.Consecutive {
		area = Partial
		b.Held = b.Size
	}
	for node, ranks := range b.Nodes.Ranks {
		starts = append(starts, starts[node]+len(ranks))
	}
	place := func(rank int) Span { return block(area, starts[b.Nodes.Of[rank]]+b.Nodes.Local[rank]) }
	var parts []Span
	for _, rank := range b.node().ranks {
		parts = append(parts, place(rank))
	}
	b.copy(place(b.Rank), block(Src, 0))
	b.nodeGather(parts, 0, true)
	if b.node().me == 0 {
		all := b.whole(area)
		b.embed(func(b *Builder) { b.bruckAllgather(-1) }, embedding{group: b.leaders(), src: all, dst: all, start: func(node int) int { return starts[node] }})
	}
	b.nodeGather(b.only(0, b.whole(area)), toAll, false)
	for rank := range b.Size {
		b.copy(block(Dst, rank), place(rank))
	}
}
