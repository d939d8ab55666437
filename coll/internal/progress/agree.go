package progress

import (
	"context"
	"errors"

	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
)

// Agree returns the members that have survived, the same on all of them. The slice must not be changed.
// After a *failure.GaveUp it may be called again, with the same IDs.
func (c *Context) Agree(ctx context.Context, mine failure.ContextIDs, evict []int) ([]failure.Survivor, error) {
	e := c.engine
	e.Lock()
	defer e.Unlock()
	c.failureReported = true
	e.drivers++
	e.drain(nil) // a rank that was stopped may have been evicted meanwhile
	e.drivers--
	agreement, err := c.State.Agree(mine, evict)
	if err != nil {
		return nil, err
	}
	var survivors []failure.Survivor
	for start := clock(); ; {
		pause := longestInquiry / 2
		if agreement.Leads() {
			pause = min(pause, e.patience+(clock()-start)/4)
		} else if !e.Process && !c.Evicts() { // a goroutine that has voted hears of all that matters
			pause = noLimit
		}
		leader := agreement.Leader()
		e.Network.Check(leader.Rank)
		c.awaitNews(pause, ctx.Done(), func() bool {
			survivors, err = agreement.Outcome()
			return survivors != nil || err != nil || agreement.Leader() != leader
		})
		switch {
		case survivors != nil || err != nil:
			return survivors, err
		case ctx.Err() != nil:
			return c.giveUp(agreement, fault.Ended(ctx))
		case agreement.Leader() != leader:
			continue
		}
		for _, rank := range agreement.Inquire(clock()-start >= longestInquiry) {
			e.Network.Check(rank)
		}
	}
}

// EndProbe lets agreements go on after the detector's BeginProbe. The lock is held.
func (e *Engine) EndProbe(rank int, alive bool) {
	e.detector.EndProbe(rank, alive)
	for _, c := range e.contexts {
		c.markChanged()
	}
}

func (c *Context) giveUp(agreement *failure.Agreement, cause error) (survivors []failure.Survivor, err error) {
	gaveUp := &failure.GaveUp{Cause: cause}
	if errors.Is(cause, context.DeadlineExceeded) {
		agreement.AskWhoIsAbsent()
		c.awaitNews(max(AnswerTime, c.candidateTime()), nil, func() (answered bool) {
			gaveUp.Awaited, answered = agreement.Absent()
			survivors, err = agreement.Outcome()
			return answered || survivors != nil || err != nil
		})
	}
	if survivors != nil || err != nil {
		return survivors, err
	}
	agreement.Suspend()
	return nil, gaveUp
}
