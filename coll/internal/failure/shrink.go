package failure

import (
	"context"
	"errors"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
)

// Agree returns the members that have survived, the same on all of them. The slice must not be changed.
// After a *GaveUp it may be called again, with the same IDs.
func (s *State) Agree(ctx context.Context, mine ContextIDs, evict []int) ([]Survivor, error) {
	a := s.joinAgreement()
	if err := a.begin(mine, evict); err != nil {
		return nil, err
	}
	return a.await(ctx)
}

func (a *agreement) await(ctx context.Context) ([]Survivor, error) {
	s, engine := a.state, a.state.detector.Engine
	start := time.Now()
	for {
		leader := a.leader()
		engine.Check(leader.Rank)
		s.waiter.Await(a.pause(time.Since(start)), ctx.Done(), func() bool { return a.hasEnded() || a.leader() != leader })
		switch {
		case a.hasEnded():
			return a.outcome()
		case ctx.Err() != nil:
			return a.giveUp(fault.Ended(ctx))
		case a.leader() != leader:
			continue
		}
		for _, rank := range a.inquire(time.Since(start) >= LongestInquiry) {
			engine.Check(rank)
		}
	}
}

// hasEnded reports whether there is an outcome.
func (a *agreement) hasEnded() bool {
	s := a.state
	return a.decision != nil || s.isClosing() || s.flood.evicted[s.detector.Rank]
}

// pause returns how long to wait before the next inquiry.
func (a *agreement) pause(waited time.Duration) time.Duration {
	s := a.state
	switch {
	case a.leads():
		return min(LongestInquiry/2, s.detector.Patience+waited/4)
	case s.medium.reliable() && len(s.flood.evictions) == 0: // a voter hears of all that matters
		return NoLimit
	}
	return LongestInquiry / 2
}

// giveUp names the absent ranks at a deadline, and allows another Agree. Meanwhile a goes on.
func (a *agreement) giveUp(cause error) ([]Survivor, error) {
	s := a.state
	gaveUp := &GaveUp{Cause: cause}
	if errors.Is(cause, context.DeadlineExceeded) {
		a.askWhoIsAbsent()
		s.waiter.Await(max(AnswerTime, s.election.candidateTime()), nil, func() bool { return a.answered || a.hasEnded() })
		gaveUp.Awaited = a.absent()
	}
	if a.hasEnded() {
		return a.outcome()
	}
	a.suspended = true
	return nil, gaveUp
}
