package sched

// allreduceRing sends each of p parts once round the ring to reduce it, and once
// more to spread it. The parts start at different ranks, so the op must be commutative.
//
// Cost: 2(p-1)α + 2nβ + nγ, for any p.
func allreduceRing(b *Builder) {
	b.vector(b.Size)
	b.Held, b.Widest = 1, 1
	held := Src
	for round := range b.Size - 1 {
		incoming := block(Src, mod(b.Rank-round-2, b.Size))
		theirs := incoming.in(TempB).alone()
		b.recv(mod(b.Rank-1, b.Size), theirs)
		b.sendWait(mod(b.Rank+1, b.Size), block(held, mod(b.Rank-round-1, b.Size)))
		b.merge(incoming.in(Dst), incoming, theirs, true)
		held = Dst
	}
	b.copy(block(Dst, b.Rank), block(held, b.Rank))
	b.ringAllgather(-1)
}
