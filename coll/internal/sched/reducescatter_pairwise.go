package sched

// reduceScatterPairwise sends one peer its block in each of p-1 rounds.
// The blocks arrive out of rank order, so the op must be commutative.
//
// Cost: (p-1)α + nβ + nγ.
func reduceScatterPairwise(b *Builder) {
	mine := block(Src, b.Rank)
	partial, theirs := mine.in(Dst), mine.in(TempB).alone()
	if b.InPlace || b.Precision == Accumulating { // in place, Dst may hold blocks that are yet to be sent
		partial = mine.in(TempA).alone()
	}
	for round := 1; round < b.Size; round++ {
		to := mod(b.Rank+round, b.Size)
		b.recv(mod(b.Rank-round, b.Size), theirs)
		b.sendWait(to, block(Src, to))
		b.merge(partial, mine, theirs, true)
		mine = partial
	}
	b.divide(mine, b.lastDivisor(false))
	b.copy(mine.in(Dst), mine)
}
