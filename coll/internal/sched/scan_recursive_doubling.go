package sched

// scanRecursiveDoubling has each rank pass its prefix 1, 2, 4... ranks on.
//
// Cost: ⌈log p⌉(α + nβ + nγ).
func scanRecursiveDoubling(b *Builder) {
	b.vector(1)
	b.copy(b.whole(Dst), b.whole(Src))
	for distance := 1; distance < b.Size; distance *= 2 {
		if b.shift(distance, Dst) {
			b.merge(b.whole(Dst), b.whole(Dst), b.whole(TempB), true)
		}
	}
}

// exscanRecursiveDoubling also keeps the prefix that lacks the rank's own data.
//
// Cost: ⌈log p⌉(α + nβ + 2nγ).
func exscanRecursiveDoubling(b *Builder) {
	b.vector(1)
	held := Src
	for distance := 1; distance < b.Size; distance *= 2 {
		if !b.shift(distance, held) {
			continue
		}
		b.merge(b.whole(TempA), b.whole(held), b.whole(TempB), true)
		held = TempA
		if distance == 1 {
			b.copy(b.whole(Dst), b.whole(TempB))
		} else {
			b.merge(b.whole(Dst), b.whole(Dst), b.whole(TempB), true)
		}
	}
}

// shift sends held to the rank at a distance after this one, and reports whether it has received into TempB from the one before.
func (b *Builder) shift(distance int, held Area) bool {
	if b.Rank >= distance {
		b.recv(b.Rank-distance, b.whole(TempB))
	}
	if b.Rank+distance < b.Size {
		b.send(b.Rank+distance, b.whole(held))
	}
	b.wait()
	return b.Rank >= distance
}
