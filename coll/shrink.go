package coll

import (
	"context"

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
	var all []candidate
	var lost []int
	for member, m := range c.members {
		ids, alive := survivors[m.Rank]
		switch a := (candidate{Rank: int64(m.Rank), Contexts: ids}); {
		case !alive:
			lost = append(lost, m.Rank)
		case member >= c.boundary:
			a.Side = 1
			fallthrough
		default:
			all = append(all, a)
		}
	}
	if shrunk := c.world.admit(ctx, contexts, all, c.remoteSize > 0); shrunk != nil {
		return shrunk, nil
	}
	return nil, errorOf(fault.New(fault.PeerLost, lost, "Shrink: nobody is left in the other group"))
}
