// Package call describes one rank's collective call: the part that all ranks
// must agree on, and the memory that it works on.
package call

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/allfold/allfold/coll/internal/buffer"
)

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

// A Signature is what the ranks of one call must agree on.
type Signature struct {
	Collective   Collective
	Commutative  bool
	Reproducible bool
	Len          int    // elements: of the vector, or of one block
	Shape        uint64 // the structure of the element type
	Type         string // its name, for messages only
	Op           string
	Algorithm    string // if one is forced
}

// A Job is a call with its arguments.
type Job struct {
	Signature
	Digest   uint64 // of the Signature
	Seq      uint64 // the call's place among its communicator's, from 1
	Element  *buffer.Element
	Reducer  buffer.Op
	Dst, Src buffer.Buffer
	InPlace  bool
}

// Stamp is what the job's headers carry: two ranks have the same only if they make the same call at the same point.
func (j *Job) Stamp() uint64 { return j.Digest + j.Seq }

// Mix folds x into the checksum h.
func Mix(h, x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	h = (h ^ x) * odd
	return bits.RotateLeft64(h, 29) + odd
}

func mixText(h uint64, s string) uint64 {
	for i := range len(s) {
		h = Mix(h, uint64(s[i]))
	}
	return h
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// Checksum condenses s.
func (s *Signature) Checksum() uint64 {
	flags := uint64(s.Collective) | bit(s.Commutative)<<8 | bit(s.Reproducible)<<9 | uint64(len(s.Op))<<10
	return mixText(mixText(Mix(Mix(Mix(s.Shape, 0), flags), uint64(s.Len)), s.Op), s.Algorithm)
}

// Agrees reports whether two ranks made the same call.
func (s *Signature) Agrees(other *Signature) bool { return s.Checksum() == other.Checksum() }

// String returns, for example, "Allreduce of 8 float64 with Sum".
func (s *Signature) String() string {
	var w strings.Builder
	w.WriteString(s.Collective.String())
	if s.Collective != Barrier {
		fmt.Fprintf(&w, " of %d %s", s.Len, s.Type)
	}
	switch order := map[bool]string{true: "commutative", false: "noncommutative"}[s.Commutative]; {
	case !s.Collective.Reduces():
	case s.Op == "":
		fmt.Fprintf(&w, " with an unnamed %s op", order)
	case s.Commutative:
		fmt.Fprintf(&w, " with %s", s.Op)
	default:
		fmt.Fprintf(&w, " with %s (%s)", s.Op, order)
	}
	if s.Algorithm != "" {
		fmt.Fprintf(&w, ", algorithm %s", s.Algorithm)
	}
	if s.Reproducible {
		w.WriteString(", reproducible")
	}
	return w.String()
}
