//go:build linux && amd64

package main

import (
	"fmt"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/sched"
)

const (
	elementBytes = 8 // the calls are on int64
	root         = 0
)

var pathNames = map[sched.Sharing]string{sched.AddressSpace: "goroutines", sched.Segment: "processes"}

// A Case is a call that all ranks repeat.
type Case struct {
	Collective call.Collective
	Sharing    sched.Sharing
	Ranks      int
	Bytes      int // of a block, or of a vector that has no blocks
}

func (c Case) String() string {
	return fmt.Sprintf("%v of %d B on %d %s", c.Collective, c.Bytes, c.Ranks, pathNames[c.Sharing])
}

func (c Case) blockLen() int { return c.Bytes / elementBytes }

func (c Case) srcLen(rank int) int {
	switch {
	case c.Collective.FromRoot() && rank != root:
		return 0
	case c.Collective.Scatters():
		return c.Ranks * c.blockLen()
	}
	return c.blockLen()
}

func (c Case) dstLen(rank int) int {
	switch kind := c.Collective; {
	case kind.ToRoot() && rank != root, kind == call.Bcast && rank == root, kind == call.Exscan && rank == 0:
		return 0
	case kind.Gathers():
		return c.Ranks * c.blockLen()
	}
	return c.blockLen()
}

// bufferBytes returns the size of all ranks' src and dst, each rounded up to a multiple of unit.
func (c Case) bufferBytes(unit int) int {
	units := 0
	for rank := range c.Ranks {
		units += ceilDiv(c.srcLen(rank)*elementBytes, unit) + ceilDiv(c.dstLen(rank)*elementBytes, unit)
	}
	return units * unit
}

// unavoidable returns the lines that all ranks must move for the data alone. Each reader fetches
// a block, and its writer takes it back to rewrite it. A block takes whole lines.
func (c Case) unavoidable() int {
	p, lines := c.Ranks, ceilDiv(c.Bytes, lineBytes)
	toOne, toAll := 2*lines, p*lines
	switch c.Collective {
	case call.Bcast:
		return toAll
	case call.Allreduce:
		return (p-1)*toOne + toAll
	case call.Allgather, call.Allgatherv:
		return p * toAll
	case call.ReduceScatter, call.Alltoall, call.Alltoallv:
		return p * (p - 1) * toOne
	}
	return (p - 1) * toOne
}
