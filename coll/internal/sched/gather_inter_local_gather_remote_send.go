package sched

// interLocalGatherRemoteSend has the other group gather at its rank 0, which sends to the root.
//
// Cost: (⌈log p⌉ + 1)α + 2nβ.
func interLocalGatherRemoteSend(b *Builder) {
	if b.Root == IsRoot {
		b.Blocks = b.Remote
		b.recvWait(b.remote(0), b.whole(Dst))
		return
	}
	b.Blocks = b.Size
	b.gatherTree(b.everyone(), 0, TempA)
	if b.Rank == 0 {
		b.sendWait(b.remote(b.Root), b.whole(TempA))
	}
}
