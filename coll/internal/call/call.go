// Package call describes one rank's collective call: the part that all ranks
// must agree on, and the memory that it works on.
package call

import "strings"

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
	Collectives // how many have algorithms to choose from

	// Package neighbor runs these.
	NeighborAlltoallv
	Halo
	AlltoallSparse

	// ReduceScatterv occurs only as a phase of a schedule. Each block of its src is a buffer of its own.
	ReduceScatterv
)

// traits is a set of properties. The method of the same name describes each.
type traits uint8

const (
	reduces traits = 1 << iota
	fromRoot
	toRoot
	prefix
	scatters
	gathers
	irregular
)

var table = [...]struct {
	name string
	traits
}{
	Barrier:       {"Barrier", 0},
	Allreduce:     {"Allreduce", reduces},
	Reduce:        {"Reduce", reduces | toRoot},
	ReduceScatter: {"ReduceScatter", reduces | scatters},
	Scan:          {"Scan", reduces | prefix},
	Exscan:        {"Exscan", reduces | prefix},
	Bcast:         {"Bcast", fromRoot},
	Scatter:       {"Scatter", scatters | fromRoot},
	Gather:        {"Gather", gathers | toRoot},
	Allgather:     {"Allgather", gathers},
	Alltoall:      {"Alltoall", scatters | gathers},
	Scatterv:      {"Scatterv", irregular | scatters | fromRoot},
	Gatherv:       {"Gatherv", irregular | gathers | toRoot},
	Allgatherv:    {"Allgatherv", irregular | gathers},
	Alltoallv:     {"Alltoallv", irregular | scatters | gathers},

	NeighborAlltoallv: {"NeighborAlltoallv", irregular | scatters | gathers},
	Halo:              {"Halo", 0},
	AlltoallSparse:    {"AlltoallSparse", 0},

	ReduceScatterv: {"ReduceScatterv", irregular | reduces | scatters},
}

func (c Collective) String() string {
	if int(c) >= len(table) || c == Collectives {
		return "an unknown collective"
	}
	return table[c].name
}

// Variable returns c's name as environment variables spell it, such as REDUCE_SCATTER.
func (c Collective) Variable() string {
	return strings.ToUpper(strings.Replace(c.String(), "ReduceS", "Reduce_S", 1))
}

// has accepts any value of c, since it may have come from another process.
func (c Collective) has(some traits) bool { return int(c) < len(table) && table[c].traits&some != 0 }

// Reduces reports whether c takes an op.
func (c Collective) Reduces() bool { return c.has(reduces) }

// FromRoot reports whether only the root of c has a src.
func (c Collective) FromRoot() bool { return c.has(fromRoot) }

// ToRoot reports whether only the root of c has a dst.
func (c Collective) ToRoot() bool { return c.has(toRoot) }

// Rooted reports whether c takes a root.
func (c Collective) Rooted() bool { return c.has(fromRoot | toRoot) }

// Prefix reports whether a rank's result depends on no higher rank.
func (c Collective) Prefix() bool { return c.has(prefix) }

// Operands returns how many of the peers contribute to a rank's result in a reduction.
func (c Collective) Operands(rank, peers int) int {
	switch c {
	case Scan:
		return rank + 1
	case Exscan:
		return rank
	}
	return peers
}

// OneWay reports whether a rank can have its result without hearing from all the others.
func (c Collective) OneWay() bool { return c.has(fromRoot | toRoot | prefix) }

// Scatters reports whether a src of c has a block for each rank.
func (c Collective) Scatters() bool { return c.has(scatters) }

// Gathers reports whether a dst of c has a block from each rank.
func (c Collective) Gathers() bool { return c.has(gathers) }

// Irregular reports whether each block of c is a buffer of its own.
func (c Collective) Irregular() bool { return c.has(irregular) }
