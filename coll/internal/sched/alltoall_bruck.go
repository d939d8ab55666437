package sched

// alltoallBruck moves a block whose destination is k ranks away once for each bit
// that is set in k, so that every round is one message.
//
// Cost: ⌈log p⌉(α + nβ/2).
func alltoallBruck(b *Builder) {
	p := b.Size
	b.Blocks = p
	// Block k of TempA has k ranks to go. TempB holds a round's two messages.
	b.copy(blocks(TempA, 0, p-b.Rank), blocks(Src, b.Rank, p))
	b.copy(blocks(TempA, p-b.Rank, p), blocks(Src, 0, b.Rank))
	for distance := 1; distance < p; distance *= 2 {
		moving := func(from int, do func(spread, packed Span)) (end int) {
			for first := distance; first < p; first += 2 * distance {
				count := min(distance, p-first)
				do(blocks(TempA, first, first+count), blocks(TempB, from, from+count))
				from += count
			}
			return from
		}
		n := moving(0, func(spread, packed Span) { b.copy(packed, spread) })
		b.recv(mod(b.Rank-distance, p), blocks(TempB, n, 2*n))
		b.sendWait(mod(b.Rank+distance, p), blocks(TempB, 0, n))
		moving(n, b.copy)
	}
	for k := range p {
		b.copy(block(Dst, mod(b.Rank-k, p)), block(TempA, k))
	}
}
