package sched

// reduceChain reduces along the ranks in order, and the last hands the result to the root.
//
// Cost for one segment: p(α + nβ) + (p-1)nγ.
func reduceChain(b *Builder) {
	b.vector(1)
	held := b.chainTo(b.Root)
	if b.Rank == b.Root {
		b.copy(b.whole(Dst), b.whole(held))
	}
}
