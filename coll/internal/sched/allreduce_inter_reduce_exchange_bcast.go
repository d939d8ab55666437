package sched

// interReduceExchangeBcast has each group reduce to its rank 0. The two swap
// their results, and each broadcasts the other's. With no data it is a barrier.
//
// Cost: (2⌈log p⌉ + 1)(α + nβ) + ⌈log p⌉ nγ.
func interReduceExchangeBcast(b *Builder) {
	b.vector(1)
	held := b.reduceLocally()
	if b.Rank == 0 {
		b.swap(b.remote(0), b.whole(held), b.whole(Dst))
	}
	b.bcastLocally()
}
