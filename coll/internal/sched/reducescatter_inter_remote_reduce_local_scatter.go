package sched

// interRemoteReduceLocalScatter has the other group reduce to this group's
// rank 0, which scatters. The groups know only each other's total, not the
// counts, so the vector is segmented as a whole.
//
// Cost: (2⌈log p⌉ + 1)α + (⌈log p⌉ + 2)nβ + ⌈log p⌉ nγ.
func interRemoteReduceLocalScatter(b *Builder) {
	b.vector(b.Size)
	held := b.reduceLocally()
	if b.Rank == 0 {
		b.swap(b.remote(0), b.whole(held), b.whole(TempB))
	}
	b.copy(block(Dst, b.Rank), b.scatterTree(b.everyone(), 0, TempB, TempB))
}
