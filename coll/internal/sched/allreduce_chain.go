package sched

// allreduceChain reduces along the ranks in order, and broadcasts from the last.
//
// Cost for one segment: (p-1)(α + nβ + nγ) + ⌈log p⌉(α + nβ).
func allreduceChain(b *Builder) {
	b.vector(1)
	held := b.chain()
	if b.Rank == b.Size-1 {
		b.copy(b.whole(Dst), b.whole(held))
	}
	b.bcastTree(b.everyone(), b.Size-1, Dst)
}
