package sched

// allreduceHierarchical reduces to a leader on each node, runs an allreduce among
// the leaders, and broadcasts on each node. Only leaders use the network.
// A noncommutative op needs each node's ranks to be consecutive.
//
// Cost: log k (2α + 2nβ + nγ) within a node of k ranks, plus the leaders' allreduce.
func allreduceHierarchical(b *Builder) {
	local, leaders := b.node(), b.leaders()
	b.vector(1)
	if b.Long {
		b.vector(floorPow2(leaders.size))
	}
	held := b.reduceTree(local, 0, Dst)
	switch {
	case local.me > 0:
	case b.Long:
		b.reduceScatterAllgather(leaders, held)
	default:
		b.recursiveDoubling(leaders, held)
	}
	b.bcastTree(local, 0, Dst)
}
