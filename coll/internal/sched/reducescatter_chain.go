package sched

// reduceScatterChain reduces along the ranks in order, and the last scatters.
//
// Cost for one segment: (p-1)(α + nβ + nγ) + ⌈log p⌉α + nβ.
func reduceScatterChain(b *Builder) {
	b.Blocks = b.Size
	b.copy(block(Dst, b.Rank), b.scatterTree(b.everyone(), b.Size-1, b.chain(), TempB))
}
