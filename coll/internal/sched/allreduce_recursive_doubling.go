package sched

// allreduceRecursiveDoubling swaps whole vectors at distances 1, 2, 4...
//
// Cost: log p (α + nβ + nγ), and 2α + 2nβ + nγ more unless p is a power of two.
func allreduceRecursiveDoubling(b *Builder) {
	b.vector(1)
	b.recursiveDoubling(b.everyone(), Src)
}

func (b *Builder) recursiveDoubling(g group, held Area) {
	core, held := b.foldIn(g, held, Dst)
	if core.me >= 0 {
		for distance := 1; distance < core.size; distance *= 2 {
			b.swap(core.peer(core.me^distance), b.whole(held), b.whole(TempB))
			b.merge(b.whole(Dst), b.whole(held), b.whole(TempB), core.me&distance != 0)
			held = Dst
		}
		b.copy(b.whole(Dst), b.whole(held))
	}
	b.foldOut(g, core)
}
