package sched

// interRemoteSendLocalScatter has the root send everything to the other group's
// rank 0, which scatters down a binomial tree.
//
// Cost: (⌈log p⌉ + 1)α + 2nβ.
func interRemoteSendLocalScatter(b *Builder) {
	if b.Root == IsRoot {
		b.Blocks = b.Remote
		b.sendWait(b.remote(0), b.whole(Src))
		return
	}
	b.Blocks = b.Size
	if b.Rank == 0 {
		b.recvWait(b.remote(b.Root), b.whole(TempA))
	}
	b.copy(block(Dst, 0), b.scatterTree(b.everyone(), 0, TempA, TempA))
}
