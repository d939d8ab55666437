package sched

// allgatherBruck doubles each round the blocks that a rank has, from its own on.
// They go straight to their place, so a range that wraps is two messages.
//
// Cost: ⌈log p⌉α + nβ.
func allgatherBruck(b *Builder) {
	b.copy(block(Dst, b.Rank), block(Src, 0))
	for have := 1; have < b.Size; have *= 2 {
		wrapped := func(first int) [2]Span {
			end := first + min(have, b.Size-have)
			return [2]Span{blocks(Dst, first, min(end, b.Size)), blocks(Dst, 0, max(0, end-b.Size))}
		}
		from := mod(b.Rank+have, b.Size)
		for i := range 2 {
			b.recv(from, wrapped(from)[i])
			b.send(mod(b.Rank-have, b.Size), wrapped(b.Rank)[i])
		}
		b.wait()
	}
}
