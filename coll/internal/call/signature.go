package call

import (
	"fmt"
	"math/bits"
	"strings"
)

// Varies is the Len of a call whose lengths only pairs of ranks know. Messages check those.
const Varies = -1

// A Signature is what the ranks of one call must agree on.
type Signature struct {
	Collective   Collective
	Commutative  bool
	Reproducible bool
	Average      bool
	Wide         bool   // a Sum of halves accumulates in float32
	Len          int    // elements: of the vector, or of one block
	Root         int    // a member of the communicator
	Shape        uint64 // the structure of the element type
	Type         string // its name, for messages only
	Op           string
	Label        string
	Geometry     string // of a Halo
	Algorithm    string // if one is forced
	Purpose      string // the user's call, such as Split, if this one only serves it

	// Counts is a checksum of the lengths of the blocks. On an intercommunicator only one Side shares it.
	Counts uint64
	Side   int
	// Blocks is the elements in a block of src and of dst, if they differ between two groups. It is for messages only.
	Blocks [2]int
	// A Bystander, in the root's group of an intercommunicator, knows only the
	// collective and the label. Its Root holds its own number, which the real root's must differ from.
	Bystander bool
}

// Mix folds x into the checksum h.
func Mix(h, x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	return bits.RotateLeft64((h^x)*odd, 29) + odd
}

// MixText is Mix for a string.
func MixText(h uint64, s string) uint64 {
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

// Checksum condenses all of s that both sides share. It is never 0.
func (s *Signature) Checksum() uint64 {
	flags := uint64(s.Collective) | bit(s.Commutative)<<8 | bit(s.Reproducible)<<9 | bit(s.Bystander)<<10 |
		bit(s.Average)<<11 | bit(s.Wide)<<12 | uint64(len(s.Algorithm))<<13 | uint64(s.Root)<<32
	h := Mix(Mix(Mix(s.Shape, 0), flags), uint64(s.Len))
	h = Mix(MixText(MixText(MixText(h, s.Op), s.Algorithm), s.Purpose), 0)
	if s.Label != "" || s.Geometry != "" {
		h = Mix(MixText(Mix(MixText(h, s.Label), 0), s.Geometry), 0)
	}
	return h | 1
}

// Agrees reports whether two ranks' calls fit together.
func (s *Signature) Agrees(other *Signature) bool {
	if s.Bystander || other.Bystander {
		return s.Collective == other.Collective && s.Label == other.Label && s.Root != other.Root
	}
	return s.Checksum() == other.Checksum() && (s.Side != other.Side || s.Counts == other.Counts)
}

// String returns, for example, "Allreduce of 8 float64 with Sum".
func (s *Signature) String() string {
	if s.Label != "" {
		return fmt.Sprintf("%s, labelled %q", s.unlabelled(), s.Label)
	}
	return s.unlabelled()
}

func (s *Signature) unlabelled() string {
	var w strings.Builder
	switch {
	case s.Purpose != "":
		return s.Purpose
	case s.Bystander:
		return s.Collective.String() + " with root ProcNull"
	case s.Collective == Barrier || s.Type == "":
		w.WriteString(s.Collective.String())
	case s.Blocks != [2]int{}:
		fmt.Fprintf(&w, "%v of %d %s out and %d in", s.Collective, s.Blocks[0], s.Type, s.Blocks[1])
	case s.Len == Varies:
		fmt.Fprintf(&w, "%v of %s", s.Collective, s.Type)
	default:
		fmt.Fprintf(&w, "%v of %d %s", s.Collective, s.Len, s.Type)
	}
	order := "noncommutative"
	if s.Commutative {
		order = "commutative"
	}
	switch {
	case !s.Collective.Reduces() || s.Type == "":
	case s.Op == "":
		fmt.Fprintf(&w, " with an unnamed %s op", order)
	case s.Commutative:
		fmt.Fprintf(&w, " with %s", s.Op)
	default:
		fmt.Fprintf(&w, " with %s (%s)", s.Op, order)
	}
	if s.Collective.Rooted() && s.Type != "" {
		fmt.Fprintf(&w, ", root %d", s.Root)
	}
	if s.Geometry != "" {
		fmt.Fprintf(&w, ", %s", s.Geometry)
	}
	if s.Counts != 0 {
		fmt.Fprintf(&w, ", counts with checksum %08x", s.Counts>>32)
	}
	if s.Algorithm != "" {
		fmt.Fprintf(&w, ", algorithm %s", s.Algorithm)
	}
	if s.Average {
		w.WriteString(", averaged")
	}
	if s.Reproducible {
		w.WriteString(", reproducible")
	}
	return w.String()
}
