package sched

// scatterBinomial sends each subtree's blocks down a binomial tree.
//
// Cost: ⌈log p⌉α + nβ.
func scatterBinomial(b *Builder) {
	b.Blocks = b.Size
	b.copy(block(Dst, 0), b.scatterTree(b.everyone(), b.Root, Src, TempA))
}
