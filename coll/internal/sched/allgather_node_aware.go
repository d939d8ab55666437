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
	nodes, node, me := b.Nodes.Ranks, b.node(), b.Nodes.Of[b.Rank]
	at := func(distance int) []int { return nodes[mod(me+distance, len(nodes))] }
	b.copy(block(Dst, b.Rank), block(Src, 0))
	for round := range nodes {
		arrived, coming := at(-round), at(-round-1)
		if round < len(nodes)-1 {
			for i := node.me; i < len(coming); i += node.size {
				b.recv(at(-1)[i%len(at(-1))], block(Dst, coming[i]))
			}
			for i := node.me; i < len(arrived); i += node.size {
				b.send(at(1)[i%len(at(1))], block(Dst, arrived[i]))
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
	area, starts := Dst, []int{0}
	if b.Blocks, b.Held = b.Size, 1; !b.Nodes.Consecutive {
		area, b.Held = Partial, b.Size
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
	if b.nodeGather(parts, 0, true); b.node().me == 0 {
		all := b.whole(area)
		b.embed(func(b *Builder) { b.bruckAllgather(-1) }, embedding{group: b.leaders(), src: all, dst: all, start: func(node int) int { return starts[node] }})
	}
	b.nodeGather(b.only(0, b.whole(area)), toAll, false)
	for rank := range b.Size {
		b.copy(block(Dst, rank), place(rank))
	}
}
