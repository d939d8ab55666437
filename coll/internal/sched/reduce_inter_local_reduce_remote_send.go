package sched

// interLocalReduceRemoteSend has the other group reduce to its rank 0, which sends to the root.
//
// Cost: (⌈log p⌉ + 1)(α + nβ) + ⌈log p⌉ nγ.
func interLocalReduceRemoteSend(b *Builder) {
	b.vector(1)
	if b.Root == IsRoot {
		b.recvWait(b.remote(0), b.whole(Dst))
		return
	}
	held := b.reduceLocally()
	if b.Rank == 0 {
		b.sendWait(b.remote(b.Root), b.whole(held))
	}
}
