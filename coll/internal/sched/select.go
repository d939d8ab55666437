package sched

import (
	"errors"
	"fmt"
	"strings"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// conditions is a set of things that an algorithm needs.
type conditions uint8

const (
	regrouping conditions = 1 << iota // freedom to group the operands as it likes
	commutativeOp
	orderedNodes
	powerOfTwo
	equalCounts
)

// Unmet returns the condition that keeps a from running, or "".
func (a *Algorithm) Unmet(f *Facts) string {
	switch {
	case a.needs&regrouping != 0 && f.Serial:
		return "regroups the operands, which Reproducible forbids"
	case a.needs&commutativeOp != 0 && !f.Commutative:
		return "needs a commutative op"
	case a.needs&orderedNodes != 0 && !f.Commutative && !f.Consecutive:
		return "needs a commutative op, or each node's ranks to be consecutive"
	case a.needs&powerOfTwo != 0 && f.Size != floorPow2(f.Size):
		return "needs the number of ranks to be a power of two"
	case a.needs&equalCounts != 0 && !f.EqualCounts:
		return "needs equal counts"
	}
	return ""
}

// The algorithm names that are not rows of the table.
const (
	Auto        = "auto"
	Nonblocking = "nb"
	Device      = "device"
)

// A Choice is a schedule's algorithm, or else a node algorithm.
type Choice struct {
	Algorithm *Algorithm
	Node      NodeAlgorithm
	Params    Params // for Algorithm
}

// Choice returns a with its parameters for a call.
func (a *Algorithm) Choice(f *Facts) Choice {
	p := f.Params
	p.Long = f.Bytes >= threshold.LongVector
	if a.Name == NodeAware && !a.Inter {
		p.Method, p.Rails = betweenNodes(a.Collective, f)
	}
	switch {
	case !f.Wide:
	case p.Method == Direct || a.Name == "pairwise":
		p.Precision = Accumulating
	default:
		p.Precision = Widened
	}
	return Choice{Algorithm: a, Params: p}
}

// Name returns what the user calls c.
func (c Choice) Name() string {
	if c.Algorithm == nil {
		return Device
	}
	return c.Algorithm.Name
}

// Select returns the named algorithm. For Auto and Nonblocking, that is a node
// algorithm if there is one, and else the first row of the table that applies.
func Select(c call.Collective, name string, f *Facts) (Choice, error) {
	free := name == Auto || name == Nonblocking
	switch node := selectOnNode(c, f); {
	case node != NotOnNode && (name == Device || free && !f.NoDevice):
		return Choice{Node: node}, nil
	case name == Device:
		return Choice{}, errors.New("algorithm device needs ranks that all share memory, and is not available for this call")
	}
	for a := range Algorithms(c, f.Remote > 0) {
		switch {
		case free && a.Unmet(f) == "" && (a.when == nil || a.when(f)):
			return a.Choice(f), nil
		case name == a.Name && a.Unmet(f) != "":
			return Choice{}, fmt.Errorf("algorithm %s %s", name, a.Unmet(f))
		case name == a.Name:
			return a.Choice(f), nil
		}
	}
	kind := "an intracommunicator"
	if f.Remote > 0 {
		kind = "an intercommunicator"
	}
	return Choice{}, fmt.Errorf("algorithm %q is not one of %v's on %s: %s", name, c, kind, strings.Join(Names(c, f.Remote > 0), ", "))
}

// Names lists all that Select takes for a collective.
func Names(c call.Collective, inter bool) []string {
	names := []string{Auto, Nonblocking}
	if hasDevice(c, inter) {
		names = append(names, Device)
	}
	for a := range Algorithms(c, inter) {
		names = append(names, a.Name)
	}
	return names
}
