package sched

// interAlltoall takes m = max(local, remote) rounds. Round i sends to rank+i and
// receives from rank-i, mod m, skipping ranks that do not exist.
//
// Cost: mα + nβ.
func interAlltoall(b *Builder) { b.pairwiseExchange(1) }

// interAllgather is interAlltoall with one block for every peer.
func interAllgather(b *Builder) { b.pairwiseExchange(0) }

func (b *Builder) pairwiseExchange(srcStep int) {
	rounds := max(b.Size, b.Remote)
	for round := range rounds {
		if from := mod(b.Rank-round, rounds); from < b.Remote {
			b.recv(b.remote(from), block(Dst, from))
		}
		if to := mod(b.Rank+round, rounds); to < b.Remote {
			b.send(b.remote(to), block(Src, to*srcStep))
		}
		b.wait()
	}
}
