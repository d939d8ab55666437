package sched

// allgatherRing passes every block round a ring, so only neighbours talk.
//
// Cost: (p-1)α + nβ.
func allgatherRing(b *Builder) {
	b.copy(block(Dst, b.Rank), block(Src, 0))
	b.ringAllgather(-1)
}

// ringAllgather spreads block r of each rank r's Dst. A root, if there is one,
// has them all in Src, and receives none.
func (b *Builder) ringAllgather(root int) {
	next := mod(b.Rank+1, b.Size)
	held := Dst
	if b.Rank == root {
		held = Src
	}
	for round := range b.Size - 1 {
		if b.Rank != root {
			b.recv(mod(b.Rank-1, b.Size), block(Dst, mod(b.Rank-round-1, b.Size)))
		}
		if next != root {
			b.send(next, block(held, mod(b.Rank-round, b.Size)))
		}
		b.wait()
	}
}
