package coll

import (
	"context"
	"slices"

	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
)

// Shrink returns a working communicator of the ranks of c that are left, in
// their old order. All of them call it, once, and all get the same members,
// even if more ranks die meanwhile. One that dies too late to be left out breaks
// the new communicator, which can be shrunk in turn. Shrink breaks c if nothing
// has, and c must still be closed.
//
// A process that is only silent may be alive, so under a partition at most one
// side goes on: that with most of the ranks of c not known to be dead, or in a
// tie that with the lowest world rank. The others get [ErrPeerLost].
// ALLFOLD_QUORUM=false lets any side go on. If only the connection between two
// ranks is lost, one or both are left out, and get ErrPeerLost here or on their
// next call.
//
// If ctx ends first, Shrink or [Comm.Evict] may be called again. The other ranks may
// count this one in meanwhile, until it closes c.
func (c *Comm) Shrink(ctx context.Context) (*Comm, error) {
	return c.reported("Shrink", func() (*Comm, error) { return c.shrink(ctx, "Shrink", nil) })
}

// Evict is [Comm.Shrink], also without some ranks that hang. They are world ranks, as in
// [Error.Ranks]; those that c lacks are ignored. The survivors may pass different lists,
// or call Shrink, and go on without any rank that one of them has named.
//
// An evicted process may be alive too, and evicting the others, so the survivors need Shrink's quorum: of
// two processes, only the lower rank can evict the other. Goroutines need no quorum.
//
// An evicted rank that wakes finds c broken, and gets [ErrPeerLost] from these two calls. So does one that names itself.
func (c *Comm) Evict(ctx context.Context, ranks ...int) (*Comm, error) {
	return c.reported("Evict", func() (*Comm, error) {
		for i, rank := range ranks {
			if rank < 0 || rank >= c.world.size {
				return nil, c.blameSelf("Evict", fault.BadArgument("ranks[%d] is %d; want a world rank, 0 to %d", i, rank, c.world.size-1))
			}
		}
		return c.shrink(ctx, "Evict", ranks)
	})
}

// A ballot is this rank's entry in an agreement. It outlives a call that gives up, since the others may have counted it.
type ballot struct {
	candidate
	contexts contextPair
}

func (c *Comm) shrink(ctx context.Context, doing string, evict []int) (*Comm, error) {
	if ctx == nil {
		return nil, errNilContext
	}
	b := c.ballot.Swap(nil)
	if b == nil {
		b = new(ballot)
		b.contexts = c.openContexts(&b.candidate, c.remoteSize > 0)
	}
	survivors, err := c.context.Agree(ctx, b.Contexts, evict)
	if _, gaveUp := err.(*failure.GaveUp); gaveUp {
		c.ballot.Store(b)
	} else {
		defer b.contexts.closeUnused()
	}
	if err != nil {
		return nil, errorOf(c.context.Blame(doing, err, ""))
	}
	users := 1
	if c.world.fabric.sharesAddressSpace() {
		users = len(survivors)
	}
	f := c.successors.share(candidate{Color: Undefined}, users, func() *formation {
		boundary := slices.IndexFunc(survivors, func(s failure.Survivor) bool { return s.Member >= c.boundary })
		return c.formInOrder(len(survivors), c.remoteSize > 0, boundary, func(i int) (int, failure.ContextIDs) {
			return c.members[survivors[i].Member].Rank, survivors[i].IDs
		})
	})
	if f == nil {
		return nil, errorOf(fault.New(fault.PeerLost, c.ranksWithout(survivors), "%s: nobody is left in the other group", doing))
	}
	for _, rank := range evict {
		if f.whole.members[f.whole.memberOf(rank)].Rank == rank { // the others had decided before they heard of it
			b.contexts[0].Refuse(failure.Eviction([]int{rank}))
		}
	}
	if p, ok := c.world.fabric.(*processes); ok { // so that the launcher does not count their deaths as the job's failure
		for _, rank := range c.ranksWithout(survivors) {
			p.job.Attendance.LeaveOut(rank)
		}
	}
	return c.world.admit(ctx, b.contexts, f), nil
}

func (c *Comm) ranksWithout(survivors []failure.Survivor) (lost []int) {
	for member, m := range c.members {
		if len(survivors) > 0 && survivors[0].Member == member {
			survivors = survivors[1:]
		} else {
			lost = append(lost, m.Rank)
		}
	}
	return lost
}
