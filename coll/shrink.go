package coll

import (
	"context"

	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
)

// Shrink returns a working communicator of the ranks of c that are left, in
// their old order. All of them call it, once, and all get the same members,
// even if more ranks die meanwhile. One that dies too late to be left out breaks
// the new communicator, which can be shrunk in turn. Shrink breaks c if nothing
// has, and c must still be closed.
//
// Under a partition each side shrinks to itself, so check Size before acting for
// the whole job. If only the connection between two ranks is lost, one or both
// are left out, and get [ErrPeerLost] here or on their next call.
func (c *Comm) Shrink(ctx context.Context) (*Comm, error) {
	switch {
	case !c.valid():
		return nil, errNilComm
	case ctx == nil:
		return nil, errNilContext
	}
	var mine candidate
	contexts := c.openContexts(&mine)
	defer contexts.closeUnused()
	survivors, err := c.context.Agree(ctx, mine.Contexts)
	if err != nil {
		return nil, errorOf(c.context.Blame("Shrink", err, ""))
	}
	takers := 1
	if c.shared != nil {
		takers = len(survivors)
	}
	f := c.successors.share(candidate{Color: Undefined}, takers, func() *formation {
		all, _ := c.sift(survivors)
		return c.world.form(all, c.remoteSize > 0)
	})
	if f == nil {
		_, lost := c.sift(survivors)
		return nil, errorOf(fault.New(fault.PeerLost, lost, "Shrink: nobody is left in the other group"))
	}
	return c.world.admit(ctx, contexts, f), nil
}

// sift returns the candidates that have survived, and the ranks that have not.
func (c *Comm) sift(survivors []failure.Survivor) (all []candidate, lost []int) {
	for member, m := range c.members {
		if len(all) == len(survivors) || survivors[len(all)].Member != member {
			lost = append(lost, m.Rank)
			continue
		}
		a := candidate{Rank: int64(m.Rank), Contexts: survivors[len(all)].IDs}
		if member >= c.boundary {
			a.Side = 1
		}
		all = append(all, a)
	}
	return all, lost
}
