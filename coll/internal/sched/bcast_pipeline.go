package sched

// bcastPipeline passes the vector from each rank to the next, a segment at a time.
//
// Cost for s segments: (s + p - 2)(α + nβ/s), which tends to nβ.
func bcastPipeline(b *Builder) {
	b.vector(1)
	b.Passes = pipelinePasses(b.Size)
	held := Src
	if b.Rank != b.Root {
		held = Dst
		b.recvWait(mod(b.Rank-1, b.Size), b.whole(Dst))
	}
	if next := mod(b.Rank+1, b.Size); next != b.Root {
		b.send(next, b.whole(held))
	}
}

// pipelinePasses keeps the time to fill a pipeline to a twentieth of the whole.
func pipelinePasses(stages int) int { return 20 * max(1, stages-2) }
