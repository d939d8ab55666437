package sched

import (
	"fmt"

	"github.com/allfold/allfold/coll/internal/call"
)

// conditions is a set of things that an algorithm needs.
type conditions uint8

const (
	regrouping conditions = 1 << iota // leave to group the operands as it likes
	commutativeOp
	orderedNodes
	powerOfTwo
	equalCounts
)

// Unmet returns the condition that keeps a from running, or "".
func (a *Algorithm) Unmet(f Facts) string {
	switch {
	case a.needs&regrouping != 0 && f.Serial:
		return "regroups the operands, which Reproducible forbids"
	case a.needs&commutativeOp != 0 && !f.Commutative:
		return "needs a commutative op"
	case a.needs&orderedNodes != 0 && !f.Commutative && !f.Nodes.Consecutive:
		return "needs a commutative op, or each node's ranks to be consecutive"
	case a.needs&powerOfTwo != 0 && f.Size != floorPow2(f.Size):
		return "needs the number of ranks to be a power of two"
	case a.needs&equalCounts != 0 && !f.EqualCounts:
		return "needs equal counts"
	}
	return ""
}

// Select returns the named algorithm, or the table's choice if name is "".
// It returns nil, nil if the collective has none of that name.
func Select(c call.Collective, name string, f Facts) (*Algorithm, error) {
	for a := range Algorithms(c, f.Remote > 0) {
		if name == "" && a.Unmet(f) == "" && (a.when == nil || a.when(f)) {
			return a, nil
		}
		if name == a.Name {
			if condition := a.Unmet(f); condition != "" {
				return nil, fmt.Errorf("algorithm %s %s", name, condition)
			}
			return a, nil
		}
	}
	return nil, nil
}
