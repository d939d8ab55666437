package sched

// reduceScatterRecursiveDoubling swaps, at distances 1, 2, 4..., everything
// outside the sender's own subtree, whose members have those blocks already.
// It takes any op, p and counts.
//
// Cost: log p α + (log p - 1 + 1/p) n (β + γ), and 2α + nβ + nγ more unless p is a power of two.
func reduceScatterRecursiveDoubling(b *Builder) {
	b.Blocks = b.Size
	core, held := b.foldIn(b.everyone(), Src, TempA)
	if core.me < 0 {
		b.recvWait(b.Rank+1, block(Dst, b.Rank))
		return
	}
	for distance := 1; distance < core.size; distance *= 2 {
		outside := func(member int) [2]Span {
			first := member &^ (distance - 1)
			return [2]Span{blocks(held, 0, core.first(first)), blocks(held, core.first(first+distance), b.Size)}
		}
		partner := core.me ^ distance
		for i := range 2 {
			b.recv(core.peer(partner), outside(partner)[i].in(TempB))
			b.send(core.peer(partner), outside(core.me)[i])
		}
		b.wait()
		// Skip the blocks of the subtree's other members: they reduce those themselves, and nobody needs them from here.
		first := core.me &^ (2*distance - 1)
		for _, s := range [...]Span{
			blocks(held, 0, core.first(first)),
			blocks(held, core.first(core.me), core.first(core.me+1)),
			blocks(held, core.first(first+2*distance), b.Size),
		} {
			b.merge(s.in(TempA), s, s.in(TempB), partner < core.me)
		}
		held = TempA
	}
	b.deliverFolded(core, held)
}
