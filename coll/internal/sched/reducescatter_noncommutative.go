package sched

// reduceScatterNoncommutative halves over blocks in bit-reversed order, so that
// neighbours meet first and rank order is kept. It needs p to be a power of two,
// and equal counts.
//
// Cost: log p α + nβ + nγ, and a copy of n.
func reduceScatterNoncommutative(b *Builder) {
	b.Blocks = b.Size
	for i := range b.Size {
		b.copy(block(TempA, reverse(i, b.Size)), block(Src, i))
	}
	b.copy(block(Dst, b.Rank), b.halve(b.everyone(), TempA, TempA))
}
