package sched

// reduceBinomial reduces up a binomial tree.
//
// Cost: ⌈log p⌉(α + nβ + nγ).
func reduceBinomial(b *Builder) {
	b.vector(1)
	if b.Rank != b.Root {
		b.reduceTree(b.everyone(), b.Root, TempA)
		return
	}
	b.copy(b.whole(Dst), b.whole(b.reduceTree(b.everyone(), b.Root, Dst)))
}
