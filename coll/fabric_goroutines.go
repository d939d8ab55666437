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

func (goroutines) sharesAddressSpace() bool { return true }

func (goroutines) equip(w *world, g *group) {
	g.shared = failure.NewShared(len(g.members), g.boundary)
	g.allocateSegments(runtime.GOMAXPROCS(0), w.engine.Oversubscribed)
}

func (goroutines) attach(_ context.Context, c *Comm) { c.attachSegments() }

// formGroups has one rank form the groups of all. An Allgather would be p² work.
func (goroutines) formGroups(ctx context.Context, c *Comm, purpose string, mine candidate, inter bool) (*formation, error) {
	table := c.successors.enter(len(c.members), c.member(), mine)
	if table.missing.Load() == 0 { // the last to enter forms now, so the others wait in the barrier and not for a lock
		table.form(c, inter)
	}
	round := c.takeRound(purpose)
	if round.plans == nil {
		round.plans = []*Plan{c.span(purpose, call.Barrier, Auto, nil, nil)}
	}
	if err := round.run(ctx); err != nil {
		return nil, err
	}
	c.lastRound.Store(round)
	if table.missing.Load() > 0 {
		return nil, c.refuseAs(purpose, fault.BadArgument("another goroutine is in a collective on this communicator; give each its own Dup"))
	}
	table.form(c, inter)
	return table.entries[c.member()].formation, nil
}

func (goroutines) release(c *Comm) error {
	c.memory.release()
	return nil
}
