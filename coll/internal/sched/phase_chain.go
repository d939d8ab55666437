package sched

// chain passes a partial result from each rank to the next, which groups the
// operands as the serial loop does. Segments follow each other down the chain.
// It returns where this rank has its inclusive prefix; the exclusive one is in TempB.
func (b *Builder) chain() Area {
	held := Src
	if b.Rank > 0 {
		b.recvWait(b.Rank-1, b.whole(TempB))
		b.merge(b.whole(TempA), b.whole(Src), b.whole(TempB), true)
		held = TempA
	}
	if b.Rank < b.Size-1 {
		b.sendWait(b.Rank+1, b.whole(held))
	}
	return held
}

// chainTo is chain, after which the last rank hands the result to the root. It returns where the root has it.
func (b *Builder) chainTo(root int) Area {
	held := b.chain()
	last := b.Size - 1
	switch {
	case root == last:
	case b.Rank == last:
		b.sendWait(root, b.whole(held))
	case b.Rank == root:
		b.recvWait(last, b.whole(TempA))
		return TempA
	}
	return held
}

// reduceLocally reduces a group's Src to its rank 0, and returns the area in which rank 0 has the result.
func (b *Builder) reduceLocally() Area {
	switch {
	case b.byNode:
		return b.reduceByNode()
	case b.Serial:
		return b.chainTo(0)
	}
	return b.reduceTree(b.everyone(), 0, TempA)
}

// bcastLocally spreads rank 0's Dst over its group.
func (b *Builder) bcastLocally() {
	if b.byNode {
		b.bcastByNode()
	} else {
		b.bcastTree(b.everyone(), 0, Dst)
	}
}
