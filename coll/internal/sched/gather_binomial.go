package sched

// gatherBinomial collects each subtree's blocks up a binomial tree.
//
// Cost: ⌈log p⌉α + nβ.
func gatherBinomial(b *Builder) {
	b.Blocks = b.Size
	b.gatherTree(b.everyone(), b.Root, Dst)
}
