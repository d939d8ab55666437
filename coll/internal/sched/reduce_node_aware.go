package sched

import "slices"

// reduceNodeAware has each rank of a node reduce its rails over the node, and each rail
// on to the root's node, where the root gathers them.
// A noncommutative op needs each node's ranks to be consecutive.
//
// Cost for a long vector: n bytes on each node's link, or 2n unless the op is commutative; and nγ.
func reduceNodeAware(b *Builder) {
	b.Held = b.cutRails() * b.Nodes.railsEach(b.Rails)
	flat := reduceBinomial
	divisor := b.lastDivisor(true)
	switch b.Method {
	case Halving:
		flat = reduceReduceScatterGather
	case Pipeline:
		flat = reduceChain
	case Direct:
		flat = func(b *Builder) { b.reduceDirectGather(divisor) }
	}
	area := Partial
	home := b.Nodes.Of[b.Root]
	if b.Rank == b.Root {
		area = Dst
	}
	parts, rails := b.shares(Src)
	held := b.nodeReduce(parts, Span{Area: area}, true)
	result := held.in(area).alone()
	for _, rail := range rails {
		e := embedding{group: b.rail(rail), root: home, src: b.railBlocks(held, rail), dst: b.railBlocks(result, rail)}
		if b.Method == Pipeline && b.Commutative { // the chain can end at the root
			e.ranks = slices.Concat(e.ranks[home+1:], e.ranks[:home+1])
			e.me = mod(e.me-home-1, e.size)
			e.root = e.size - 1
		}
		b.embed(flat, e)
	}
	if b.Nodes.Of[b.Rank] == home {
		parts, _ = b.shares(Dst)
		parts[b.node().me] = result
		b.nodeGather(parts, b.Nodes.Local[b.Root], false)
	}
}

// reduceDirectGather has each rank reduce one part, and send it to the root.
func (b *Builder) reduceDirectGather(divisor float32) {
	b.vector(b.Size)
	mine := block(Dst, b.Rank)
	if b.Rank != b.Root {
		mine = mine.in(TempB).alone()
	}
	b.reduceDirect(b.everyone(), func(rank int) Span { return block(Src, rank) }, mine, TempA, divisor)
	if b.Rank != b.Root {
		b.send(b.Root, mine)
		return
	}
	for rank := range b.Size {
		if rank != b.Root {
			b.recv(rank, block(Dst, rank))
		}
	}
}
