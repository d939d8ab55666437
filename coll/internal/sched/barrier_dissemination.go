package sched

// barrierDissemination has each rank signal the one 1, 2, 4... after it.
//
// Cost: ⌈log p⌉ α.
func barrierDissemination(b *Builder) {
	b.vector(1)
	for distance := 1; distance < b.Size; distance *= 2 {
		b.recv(mod(b.Rank-distance, b.Size), b.whole(TempA))
		b.sendWait(mod(b.Rank+distance, b.Size), b.whole(Src))
	}
}
