package sched

import (
	"sort"

	"github.com/allfold/allfold/coll/internal/match"
)

// reduceScatterNodeAware reduces over each node before anything leaves it.
// A noncommutative op needs each node's ranks to be consecutive.
//
// Cost for long blocks: (h-1)α, n(h-1)/h bytes on each node's link, and nγ.
func reduceScatterNodeAware(b *Builder) {
	if b.Blocks = b.Size; b.Method == Direct {
		b.reduceScatterByOwner()
	} else {
		b.reduceScatterByRail()
	}
}

// reduceScatterByOwner takes a round for each node. The ranks of this one each reduce one
// of that node's blocks, and send it to its owner.
func (b *Builder) reduceScatterByOwner() {
	b.Held, b.Widest, b.Passes = 1, 1, match.Lanes
	nodes, node := b.Nodes.Ranks, b.node()
	sum, me := accumulator{Builder: b, temps: TempA}, b.Nodes.Of[b.Rank]
	for round := range nodes {
		from, owners := mod(me-round, len(nodes)), nodes[mod(me+round, len(nodes))]
		for ; len(owners) > 0; owners = owners[min(node.size, len(owners)):] {
			parts, last := b.blocksOf(owners, Src), len(owners) <= node.size
			held := b.nodeReduce(parts, Partial, last)
			if round == 0 {
				sum.lower = held.in(TempA).alone()
				b.copy(sum.lower, held)
				break
			}
			if last {
				b.recv(nodes[from][node.me%len(nodes[from])], sum.arrival())
			}
			if b.sendWait(int(held.First), held); last {
				sum.take(from < me)
			}
		}
	}
	sum.finish(block(Dst, b.Rank), b.lastDivisor(true))
}

// blocksOf gives each local rank the block of one of some ranks, as far as they go.
func (b *Builder) blocksOf(ranks []int, a Area) []Span {
	parts := make([]Span, b.node().size)
	for local, rank := range ranks[:min(len(ranks), len(parts))] {
		parts[local] = block(a, rank)
	}
	return parts
}

// reduceScatterByRail halves each rail among the nodes, and then sends each block to its owner.
func (b *Builder) reduceScatterByRail() {
	nodes := len(b.Nodes.Leaders)
	core := group{size: floorPow2(nodes), paired: nodes - floorPow2(nodes)}
	b.Held = min(b.Size, (b.Size/b.Rails+1)*b.Nodes.railsEach(b.Rails))
	parts, rails := b.shares(Src)
	held := b.nodeReduce(parts, Partial, true)
	result := held.in(Partial).alone()
	for _, rail := range rails {
		b.embed(func(b *Builder) {
			b.vector(core.size)
			if core, held := b.foldIn(b.everyone(), Src, Dst); core.me >= 0 {
				mine := b.halve(core, held, Dst)
				b.copy(mine.in(Dst), mine)
			}
		}, embedding{group: b.rail(rail), src: b.railBlocks(held, rail), dst: b.railBlocks(result, rail)})
	}
	holder := func(block int) (rank int) {
		rail := sort.Search(b.Rails, func(rail int) bool { return b.railBlocks(result, rail).end() > block })
		all := b.railBlocks(result, rail)
		part := sort.Search(core.size, func(part int) bool { return int(all.First)+cut(int(all.Count), part+1, core.size) > block })
		node := core.peer(reverse(part, core.size))
		return b.Nodes.Ranks[node][b.owner(node, rail)]
	}
	for rank := int(result.First); rank < result.end(); rank++ {
		if rank != b.Rank && holder(rank) == b.Rank {
			b.send(rank, result.sub(rank, rank+1))
		}
	}
	if from := holder(b.Rank); from != b.Rank {
		b.recv(from, block(Dst, b.Rank))
	} else {
		b.copy(block(Dst, b.Rank), result.sub(b.Rank, b.Rank+1))
	}
}
