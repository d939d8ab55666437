package sched

// barrierNodeAware has each node meet, its leader meet the other leaders, and the node meet again.
//
// Cost: ⌈log h⌉α between nodes.
func barrierNodeAware(b *Builder) {
	b.cutRails()
	all := b.whole(Dst)
	b.nodeReduce(b.only(0, b.whole(Src)), Span{Area: Dst}, true)
	if b.node().me == 0 {
		b.embed(barrierDissemination, embedding{group: b.leaders(), src: all, dst: all})
	}
	b.nodeGather(b.only(0, all), toAll, false)
}
