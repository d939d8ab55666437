package sched

// bcastScatterAllgather scatters p parts down a binomial tree, and passes them round a ring.
//
// Cost: (⌈log p⌉ + p - 1)α + 2nβ.
func bcastScatterAllgather(b *Builder) {
	b.vector(b.Size)
	b.Held = 1
	b.scatterTree(b.everyone(), b.Root, Src, Dst)
	b.ringAllgather(b.Root)
}
