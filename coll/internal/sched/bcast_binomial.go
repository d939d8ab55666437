package sched

// bcastBinomial sends the vector down a binomial tree.
//
// Cost: ⌈log p⌉(α + nβ).
func bcastBinomial(b *Builder) {
	b.vector(1)
	b.bcastTree(b.everyone(), b.Root, Src)
}
