package sched

// allreduceReduceScatterAllgather is Rabenseifner's algorithm: halve the vector
// while reducing, then retrace the steps to collect it.
//
// Cost: 2 log p α + 2nβ + nγ, and 2α + 2nβ + nγ more unless p is a power of two.
func allreduceReduceScatterAllgather(b *Builder) {
	b.vector(floorPow2(b.Size))
	b.reduceScatterAllgather(b.everyone(), Src)
}

func (b *Builder) reduceScatterAllgather(g group, held Area) {
	core, held := b.foldIn(g, held, Dst)
	if core.me >= 0 {
		mine := b.halve(core, held, Dst)
		b.copy(mine.in(Dst), mine)
		for distance := core.size / 2; distance > 0; distance /= 2 {
			have, lack := halves(core, distance)
			b.swap(core.peer(core.me^distance), have.in(Dst), lack.in(Dst))
		}
	}
	b.foldOut(g, core)
}
