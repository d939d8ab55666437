package sched

// reduceReduceScatterGather halves the vector while reducing, then retraces the
// steps towards the root.
//
// Cost: 2 log p α + 2nβ + nγ, and up to 2α + 2nβ + nγ more unless p is a power of two.
func reduceReduceScatterGather(b *Builder) {
	b.vector(floorPow2(b.Size))
	work := TempA
	if b.Rank == b.Root {
		work = Dst
	}
	core, held := b.foldIn(b.everyone(), Src, work)
	if core.me < 0 {
		if b.Rank == b.Root {
			b.recvWait(b.Root+1, b.whole(Dst))
		}
		return
	}
	mine := b.halve(core, held, work)
	b.copy(mine.in(work), mine)
	collector := max(b.Root/2, b.Root-core.paired) // the member that stands for the root
	for distance := core.size / 2; distance > 0; distance /= 2 {
		have, lack := halves(core, distance)
		if (core.me^collector)&distance != 0 {
			b.sendWait(core.peer(core.me^distance), have.in(work))
			return
		}
		b.recvWait(core.peer(core.me^distance), lack.in(work))
	}
	if b.Rank != b.Root {
		b.sendWait(b.Root, b.whole(work))
	}
}
