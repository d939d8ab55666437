package sched

// interRemoteSendLocalBcast has the root send to the other group's rank 0, which broadcasts.
//
// Cost: (⌈log p⌉ + 1)(α + nβ).
func interRemoteSendLocalBcast(b *Builder) {
	b.vector(1)
	if b.Root == IsRoot {
		b.sendWait(b.remote(0), b.whole(Src))
		return
	}
	if b.Rank == 0 {
		b.recvWait(b.remote(b.Root), b.whole(Dst))
	}
	b.bcastLocally()
}
