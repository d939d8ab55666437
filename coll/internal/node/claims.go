package node

import (
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/meeting"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// Goroutines that outnumber the CPUs would each need one turn to arrive, and another to fold their share.
// So those that run once all have arrived claim the shares, and the rest find the work done.

// With sharesPerCPU, a CPU that comes late still finds some.
const sharesPerCPU = 4

// A claim says who folds a share.
type claim struct {
	claimant atomic.Uint64 // a meeting's number, and below it a member
	done     atomic.Uint64 // the last meeting after which the share was folded
	_        [buffer.Apart - 2*8]byte
}

// take reports whether a member is the first to ask for the share after a meeting.
func (c *claim) take(number uint64, member int) bool {
	last, mine := c.claimant.Load(), number<<meeting.MemberBits|uint64(member)
	taken := last>>meeting.MemberBits == mine>>meeting.MemberBits
	return last == mine || !taken && c.claimant.CompareAndSwap(last, mine)
}

// claims is a member's cursor among the shares.
type claims struct{ tried, awaited int }

// foldAll folds the shares that nobody has claimed, and waits for the others.
func (c *claims) foldAll(s *exposedShares) error {
	sync, whole := &s.sync, s.whole(0)
	count := max(1, min(len(s.segment.shares), whole.n*s.job.Element.Size/threshold.ClaimedShare))
	for ; c.tried < count; c.tried++ {
		index := (sync.Me + c.tried) % count
		if !s.segment.shares[index].take(sync.Number(), sync.Me) {
			continue
		}
		if err := s.fold(whole.share(index, s.width(whole, count))); err != nil {
			return err
		}
		s.segment.shares[index].done.Store(sync.Number())
		sync.Announce(index)
	}
	for ; c.awaited < count; c.awaited++ {
		share := &s.segment.shares[c.awaited]
		claimant := int(share.claimant.Load() % (1 << meeting.MemberBits))
		if err := sync.AwaitEvent(c.awaited, &share.done, sync.Number(), claimant); err != nil {
			return err
		}
	}
	return nil
}
