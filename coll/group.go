package coll

import (
	"cmp"
	"fmt"

	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/progress"
)

// Group returns a plan that starts some plans in order, and is done when all are.
// Its error is that of the first in the list that failed. The plans are one rank's,
// on any of its communicators, and may be Groups.
//
// If one has a bad argument, appears twice or is running already, the Group fails
// with [ErrArgument] before any starts. That breaks the communicators of its collectives.
func Group(plans ...*Plan) *Plan {
	g := &Plan{name: "Group", call: "Group", members: new([]*Plan)}
	var ops []*progress.Op
	seen := map[*progress.Op]bool{}
	for i, p := range plans {
		var bad error
		members := []*Plan{p}
		switch {
		case p == nil || p.op == nil && p.members == nil:
			bad, members = p.Err(), nil
		case p.members != nil:
			bad, members = p.err, *p.members
		case p.err != nil:
			bad = fmt.Errorf("%s: %w", p.name, p.err)
		}
		for _, member := range members {
			g.comm = cmp.Or(g.comm, member.comm)
			switch {
			case member.comm.world != g.comm.world:
				bad = cmp.Or(bad, fault.BadArgument("it belongs to another rank than the plans before it"))
			case seen[member.op]:
				bad = cmp.Or(bad, fault.BadArgument("it is in the group already"))
			default:
				seen[member.op] = true
				ops = append(ops, member.op)
				*g.members = append(*g.members, member)
			}
		}
		if bad != nil && g.err == nil {
			g.err = fmt.Errorf("plans[%d]: %w", i, bad)
		}
	}
	if len(ops) > 0 {
		g.op = &progress.NewSet(ops).Op
	}
	return g
}
