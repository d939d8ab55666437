package sched

// alltoallPairwise pairs the ranks off anew each round, and they swap their
// blocks, which may differ in length. In place it needs room for one block.
//
// Cost: (p-1)α + nβ.
func alltoallPairwise(b *Builder) {
	for round := range b.Size {
		partner := mod(round-b.Rank, b.Size)
		out, in := block(Src, partner), block(Dst, partner)
		switch {
		case partner == b.Rank:
			b.copy(in, out)
		case b.InPlace:
			b.swap(partner, out, in.in(TempB).alone())
			b.copy(in, in.in(TempB).alone())
		default:
			b.swap(partner, out, in)
		}
	}
}
