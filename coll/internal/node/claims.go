package node

import (
	"sync/atomic"

	"github.com/allfold/allfold/internal/threshold"
)

// Goroutines that outnumber the CPUs would each need one turn to arrive, and another to fold their share.
// So those that run once all have arrived claim the shares, and the rest find the work done.

// With sharesPerCPU, a CPU that comes late still finds some.
const sharesPerCPU = 4

// A claim says who folds a share.
type claim struct {
	claimant atomic.Uint64 // a meeting's number, and below it a member
	done     atomic.Uint64 // the last meeting after which the share was folded
	_        [apart - 2*8]byte
}

// take reports whether a member is the first to ask for the share after a meeting.
func (c *claim) take(meeting uint64, member int) bool {
	last, mine := c.claimant.Load(), meeting<<memberBits|uint64(member)
	taken := last>>memberBits == mine>>memberBits
	return last == mine || !taken && c.claimant.CompareAndSwap(last, mine)
}

// claims is a member's cursor among the shares.
type claims struct{ tried, awaited int }

// foldAll folds the shares that nobody has claimed, and waits for the others.
func (c *claims) foldAll(s *exposedShares) error {
	sync, whole := &s.sync, s.whole(0)
	count := max(1, min(len(sync.shares), whole.n*s.job.Element.Size/threshold.ClaimedShare))
	for ; c.tried < count; c.tried++ {
		index := (sync.me + c.tried) % count
		if !sync.shares[index].take(sync.meeting, sync.me) {
			continue
		}
		if err := s.fold(whole.share(index, s.width(whole, count))); err != nil {
			return err
		}
		sync.shares[index].done.Store(sync.meeting)
		sync.wake(radix+index, roots)
	}
	for ; c.awaited < count; c.awaited++ {
		share, queue := &sync.shares[c.awaited], radix+c.awaited
		claimant := int(share.claimant.Load() % (1 << memberBits))
		if err := sync.wait(&share.done, sync.meeting, claimant, queue); err != nil {
			return err
		}
		sync.wake(queue, sync.me)
	}
	return nil
}
