package sched

// scanChain passes the prefix from each rank to the next.
//
// Cost for one segment: (p-1)(α + nβ + nγ). For many it tends to 2nβ + nγ.
func scanChain(b *Builder) {
	b.vector(1)
	b.copy(b.whole(Dst), b.whole(b.chain()))
}

// exscanChain keeps the prefix that arrives, where scanChain keeps the one that leaves.
func exscanChain(b *Builder) {
	b.vector(1)
	b.chain()
	if b.Rank > 0 {
		b.copy(b.whole(Dst), b.whole(TempB))
	}
}
