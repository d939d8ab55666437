package coll

import (
	"context"
	"runtime"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
)

// goroutines is the fabric of Run.
type goroutines struct{}

func (goroutines) equip(w *world, g *group) {
	g.shared = failure.NewShared(len(g.members), g.boundary)
	g.allocateSegments(runtime.GOMAXPROCS(0), w.engine.Oversubscribed)
}

func (goroutines) attach(_ context.Context, c *Comm) { c.attachSegments() }

// formGroups has one rank form the groups of all. An Allgather would be p² work.
func (goroutines) formGroups(ctx context.Context, c *Comm, purpose string, mine candidate, inter bool) (*formation, error) {
	table := c.successors.enter(len(c.members), c.member(), mine)
	if err := c.span(ctx, purpose, call.Barrier, Auto, nil, nil); err != nil {
		return nil, err
	}
	if table.missing.Load() > 0 {
		return nil, c.refuseAs(purpose, fault.BadArgument("another goroutine is in a collective on this communicator; give each its own Dup"))
	}
	return table.formations(c.world, inter)[mine.Color], nil
}

func (goroutines) release(*Comm) error { return nil }
