package sched

// allgatherBruck doubles each round the blocks that a rank has, from its own on.
// They go straight to their place, so a range that wraps is two messages.
//
// Cost: ⌈log p⌉α + nβ.
func allgatherBruck(b *Builder) {
	b.copy(block(Dst, b.Rank), block(Src, 0))
	b.bruckAllgather(-1)
}

// bruckAllgather is ringAllgather in fewer rounds.
func (b *Builder) bruckAllgather(root int) {
	held := Dst
	if b.Rank == root {
		held = Src
	}
	for have := 1; have < b.Size; have *= 2 {
		wrapped := func(first int) [2]Span {
			end := first + min(have, b.Size-have)
			return [2]Span{blocks(held, first, min(end, b.Size)), blocks(held, 0, max(0, end-b.Size))}
		}
		from, to := mod(b.Rank+have, b.Size), mod(b.Rank-have, b.Size)
		for i := range 2 {
			if b.Rank != root {
				b.recv(from, wrapped(from)[i])
			}
			if to != root {
				b.send(to, wrapped(b.Rank)[i])
			}
		}
		b.wait()
	}
}
