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
	b.Blocks = b.Size
	switch b.Method {
	case Ring:
		b.reduceScatterRingOfNodes()
	case Direct:
		b.reduceScatterByOwner()
	default:
		b.reduceScatterByRail()
	}
}

// reduceScatterRingOfNodes passes the partial sums of each node's blocks round the nodes, to end at
// their own. A node reduces its part of them while the rest arrives. The op must be commutative.
func (b *Builder) reduceScatterRingOfNodes() {
	b.holdBlocksOfANode()
	var sums []Span
	for round := range b.Nodes.Ranks {
		owners := b.nodeAt(-round - 1)
		for slot, i := range b.turns(owners) {
			if round > 0 {
				b.recv(handler(b.nodeAt(-1), i), block(TempB, owners[i]).inSlot(slot))
			}
		}
		for _, sum := range sums {
			b.send(handler(b.nodeAt(1), b.Nodes.Local[sum.First]), sum)
		}
		mine := b.reduceBlocksOf(owners)
		b.wait()
		sums = sums[:0]
		for slot, partial := range mine {
			sum := partial.in(TempA).inSlot(slot)
			sums = append(sums, sum)
			if round == 0 {
				b.copy(sum, partial)
			} else {
				b.merge(sum, partial, partial.in(TempB).inSlot(slot), true)
			}
		}
	}
	b.copy(block(Dst, b.Rank), sums[0])
}

// reduceScatterByOwner takes a round for each node, and sends this one's part of its blocks straight to their owners.
func (b *Builder) reduceScatterByOwner() {
	b.holdBlocksOfANode()
	sum := accumulator{Builder: b, temps: TempA, lower: block(TempA, b.Rank).alone()}
	b.copy(sum.lower, b.reduceBlocksOf(b.nodeAt(0))[0])
	for round := 1; round < len(b.Nodes.Ranks); round++ {
		partials := b.reduceBlocksOf(b.nodeAt(round))
		from := b.nodeAt(-round)
		b.recv(handler(from, b.node().me), sum.arrival())
		for _, partial := range partials {
			b.send(int(partial.First), partial)
		}
		b.wait()
		sum.take(from[0] < b.Rank)
	}
	sum.finish(block(Dst, b.Rank), b.lastDivisor(true))
}

func (b *Builder) holdBlocksOfANode() {
	b.Held = b.Nodes.railsEach(b.Nodes.Most)
	b.Widest = 1
	b.Passes = match.Lanes
}

// reduceBlocksOf reduces some ranks' blocks over this node, and returns where this rank has those that it handles.
func (b *Builder) reduceBlocksOf(owners []int) (mine []Span) {
	for size := b.node().size; len(owners) > 0; owners = owners[min(size, len(owners)):] {
		into := Span{Area: Partial, Slot: int32(len(mine))}
		last := len(owners) <= size
		if partial := b.nodeReduce(b.blocksOf(owners, Src), into, last); partial.Count > 0 {
			mine = append(mine, partial)
		}
	}
	return mine
}

// reduceScatterByRail halves each rail among the nodes, and then sends each block to its owner.
func (b *Builder) reduceScatterByRail() {
	nodes := len(b.Nodes.Leaders)
	core := group{size: floorPow2(nodes), paired: nodes - floorPow2(nodes)}
	b.Held = min(b.Size, (b.Size/b.Rails+1)*b.Nodes.railsEach(b.Rails))
	parts, rails := b.shares(Src)
	held := b.nodeReduce(parts, Span{Area: Partial}, true)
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
