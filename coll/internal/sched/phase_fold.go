package sched

// foldIn leaves a power of two of g's members, for the phases that need one: in
// each of the first pairs, the even member hands its data to the odd one. It
// returns those that go on (me is -1 for the others) and where this rank's data now is.
func (b *Builder) foldIn(g group, held, into Area) (core group, now Area) {
	core = group{size: floorPow2(g.size), ranks: g.ranks}
	core.paired = g.size - core.size
	switch {
	case g.me >= 2*core.paired:
		core.me = g.me - core.paired
	case g.me%2 == 0:
		core.me = -1
		b.sendWait(g.peer(g.me+1), b.whole(held))
	default:
		core.me = g.me / 2
		b.recvWait(g.peer(g.me-1), b.whole(TempB))
		b.merge(b.whole(into), b.whole(held), b.whole(TempB), true)
		held = into
	}
	return core, held
}

// foldOut hands the result in Dst to the members that foldIn set aside.
func (b *Builder) foldOut(g, core group) {
	switch {
	case core.me < 0:
		b.recvWait(g.peer(g.me+1), b.whole(Dst))
	case core.me < core.paired:
		b.sendWait(g.peer(g.me-1), b.whole(Dst))
	}
}

// halves returns the blocks that a member keeps, and gives away, when it meets
// the one at a distance. Distances grow, which keeps rank order, so a member
// ends with the block whose number is its own, bit-reversed.
func halves(core group, distance int) (keep, give Span) {
	first, count := 0, core.size
	for d := 1; d <= distance; d *= 2 {
		count /= 2
		keep, give = blocks(Src, first, first+count), blocks(Src, first+count, first+2*count)
		if core.me&d != 0 {
			keep, give = give, keep
			first += count
		}
	}
	return keep, give
}

// halve reduces and scatters core.size blocks. It returns where this member's block now is.
func (b *Builder) halve(core group, held, into Area) Span {
	mine := b.whole(held)
	for distance := 1; distance < core.size; distance *= 2 {
		keep, give := halves(core, distance)
		theirs := keep.in(TempB).alone()
		b.swap(core.peer(core.me^distance), give.in(held), theirs)
		b.merge(keep.in(into), keep.in(held), theirs, core.me&distance != 0)
		held = into
		mine = keep.in(into)
	}
	return mine
}
