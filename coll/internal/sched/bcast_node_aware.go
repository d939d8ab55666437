package sched

// bcastNodeAware sends the vector to one rank of each node, which shares it there.
//
// Cost for a long vector: n bytes on each node's link.
func bcastNodeAware(b *Builder) {
	flat := bcastBinomial
	b.cutRails()
	switch b.Method {
	case Halving:
		b.vector(len(b.Nodes.Leaders))
		flat = func(b *Builder) {
			b.vector(b.Size)
			b.scatterTree(b.everyone(), b.Root, Src, Dst)
			b.bruckAllgather(b.Root)
		}
	case Pipeline:
		flat = bcastPipeline
	}
	b.Held = 1
	held := Dst
	if b.Rank == b.Root {
		held = Src
	}
	parts, rails := b.shares(held)
	if len(rails) > 0 {
		b.embed(flat, embedding{group: b.rail(0), root: b.Nodes.Of[b.Root], src: b.whole(held), dst: b.whole(held)})
	}
	b.nodeGather(parts, toAll, true)
}
