package main

import "github.com/allfold/allfold/coll/internal/call"

// A link is a latency in µs, and a time for each byte.
type link struct{ latency, perByte float64 }

// The machine: nodes of a few ranks that share one 100 Gb/s port.
const (
	ranksPerNode    = 16
	reducePerByte   = 1.0 / 10e3
	copyPerByte     = 1.0 / 20e3
	messageOverhead = 0.2
	flagOverhead    = 0.02 // to read one more rank's flag
	segmentBytes    = 256 << 10
)

var (
	memory  = link{0.4, 1.0 / 8e3}
	network = link{2, 1.0 / 12.5e3}
)

// phaseTime returns the µs of a phase on a node of so many ranks, given the bytes of all its parts and of the longest.
func phaseTime(reduces bool, ranks int, all, longest float64) float64 {
	meeting := memory.latency + flagOverhead*float64(ranks)
	if reduces { // each rank stages its src, and reads its part from all the others
		return meeting + all*copyPerByte + float64(ranks-1)*longest*max(memory.perByte, reducePerByte)
	}
	return meeting + all*memory.perByte // the copies in and out overlap
}

// deviceTime returns the µs of a collective on one node, which is a phase or two.
func deviceTime(c call.Collective, ranks int, bytes float64) float64 {
	share := bytes / float64(ranks)
	switch {
	case c == call.Scatter:
		return phaseTime(false, ranks, share, share) + bytes*copyPerByte
	case c.Scatters():
		return phaseTime(true, ranks, bytes, share)
	case c.Reduces():
		return phaseTime(true, ranks, bytes, share) + phaseTime(false, ranks, bytes, share)
	}
	return phaseTime(false, ranks, bytes, share)
}
