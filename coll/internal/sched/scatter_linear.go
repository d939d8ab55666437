package sched

// scatterLinear has the root send every rank its block, which may differ in
// length. It serves intercommunicators too.
//
// Cost: (p-1)α + nβ, with no temporary.
func scatterLinear(b *Builder) {
	first, count, isRoot := b.rootsPeers()
	if !isRoot {
		b.recvWait(first, block(Dst, 0))
		return
	}
	for i := range count {
		if first+i != b.Rank {
			b.send(first+i, block(Src, i))
		}
	}
	if b.Remote == 0 {
		b.copy(block(Dst, 0), block(Src, b.Rank))
	}
}

// rootsPeers returns, at the root, the peers that have a block. Elsewhere it returns the root.
func (b *Builder) rootsPeers() (first, count int, isRoot bool) {
	switch {
	case b.Root == IsRoot:
		return b.remote(0), b.Remote, true
	case b.Remote > 0:
		return b.remote(b.Root), 1, false
	case b.Root == b.Rank:
		return 0, b.Size, true
	}
	return b.Root, 1, false
}
