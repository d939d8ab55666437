// Package call describes one rank's collective call: the part that all ranks
// must agree on, and the memory that it works on.
package call

// A Collective is a kind of call.
type Collective uint8

// The collectives.
const (
	Barrier Collective = iota
	Allreduce
	Reduce
	ReduceScatter
	Scan
	Exscan
	Bcast
	Scatter
	Gather
	Allgather
	Alltoall
	Scatterv
	Gatherv
	Allgatherv
	Alltoallv
	Collectives // how many there are
)

var names = [Collectives]string{
	"Barrier", "Allreduce", "Reduce", "ReduceScatter", "Scan", "Exscan", "Bcast",
	"Scatter", "Gather", "Allgather", "Alltoall", "Scatterv", "Gatherv", "Allgatherv", "Alltoallv",
}

func (c Collective) String() string {
	if c >= Collectives {
		return "an unknown collective"
	}
	return names[c]
}

// Reduces reports whether c takes an op.
func (c Collective) Reduces() bool { return c >= Allreduce && c <= Exscan }

// Rooted reports whether c takes a root.
func (c Collective) Rooted() bool {
	return c == Reduce || c == Bcast || c == Scatter || c == Gather || c == Scatterv || c == Gatherv
}

// OneWay reports whether a rank can have its result without hearing from all the others.
func (c Collective) OneWay() bool { return c.Rooted() || c == Scan || c == Exscan }

// Irregular reports whether each block of c is a buffer of its own.
func (c Collective) Irregular() bool { return c >= Scatterv }

// Deals reports whether a src of c has a block for each rank.
func (c Collective) Deals() bool {
	return c == ReduceScatter || c == Scatter || c == Alltoall || c == Scatterv || c == Alltoallv
}

// Collects reports whether a dst of c has a block from each rank.
func (c Collective) Collects() bool { return c >= Gather && c != Scatterv }
