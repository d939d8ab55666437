package node

import "github.com/allfold/allfold/coll/internal/call"

// Goroutines that outnumber the CPUs would each need one turn to post, and another to fold their share.
// So those that run once all have posted claim the shares, and the rest find the work done.

// A claim is a call's number, and below it the member that folds a share in that call.
const claimantBits = 20

// foldClaimedShares is singleCopyShares for one of so many workers of an intracommunicator.
func (c *Comm) foldClaimedShares(job *call.Job, workers int) error {
	if c.phase == working {
		if err := c.meetAll(); err != nil {
			return err
		}
		for ; c.step < workers; c.step++ {
			if share := (c.me + c.step) % workers; c.claimShare(share) {
				if err := c.foldShare(job, share, workers); err != nil {
					return err
				}
			}
		}
		c.phase, c.step = collecting, 0
		c.publish(&c.flags[c.me][done].Uint64, c.calls)
	}
	for ; c.step < workers; c.step++ {
		claimant := int(c.claims[c.step].Load() % (1 << claimantBits))
		if err := c.await(claimant, &c.flags[claimant][done].Uint64, c.calls); err != nil {
			return err
		}
	}
	return nil
}

// claimShare reports whether this member is the first to ask for a share in the running call.
func (c *Comm) claimShare(share int) bool {
	last, mine := c.claims[share].Load(), c.calls<<claimantBits|uint64(c.me)
	return last == mine || last>>claimantBits != mine>>claimantBits && c.claims[share].CompareAndSwap(last, mine)
}
