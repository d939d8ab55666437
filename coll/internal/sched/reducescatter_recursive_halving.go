package sched

// reduceScatterRecursiveHalving halves the distance and the data each round.
// Distant ranks meet first, so the op must be commutative.
//
// Cost: log p α + nβ + nγ, and 2α + nβ + nγ more unless p is a power of two.
func reduceScatterRecursiveHalving(b *Builder) {
	b.Blocks = b.Size
	core, held := b.foldIn(b.everyone(), Src, TempA)
	if core.me < 0 {
		b.recvWait(b.Rank+1, block(Dst, b.Rank))
		return
	}
	for distance := core.size / 2; distance > 0; distance /= 2 {
		half := func(member int) Span {
			first := member &^ (distance - 1)
			return blocks(held, core.first(first), core.first(first+distance))
		}
		keep := half(core.me)
		theirs := keep.in(TempB).alone()
		b.swap(core.peer(core.me^distance), half(core.me^distance), theirs)
		b.merge(keep.in(TempA), keep, theirs, core.me&distance != 0)
		held = TempA
	}
	b.deliverFolded(core, held)
}

// deliverFolded keeps this rank's block, and sends one to the rank that foldIn set aside.
func (b *Builder) deliverFolded(core group, held Area) {
	if core.me < core.paired {
		b.send(b.Rank-1, block(held, b.Rank-1))
	}
	b.copy(block(Dst, b.Rank), block(held, b.Rank))
}
