package sched

// gatherLinear has every rank send the root its block, which may differ in
// length. It serves intercommunicators too.
//
// Cost: (p-1)α + nβ, with no temporary.
func gatherLinear(b *Builder) {
	first, count, isRoot := b.rootsPeers()
	if !isRoot {
		b.sendWait(first, block(Src, 0))
		return
	}
	for i := range count {
		if first+i != b.Rank {
			b.recv(first+i, block(Dst, i))
		}
	}
	if b.Remote == 0 {
		b.copy(block(Dst, b.Rank), block(Src, 0))
	}
}
