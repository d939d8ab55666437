package progress

import (
	"context"
	"errors"
	"time"

	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
)

// Agree returns the members that have survived, the same on all of them. The slice must not be changed.
func (c *Context) Agree(ctx context.Context, mine failure.ContextIDs) ([]failure.Survivor, error) {
	e := c.engine
	e.Lock()
	defer e.Unlock()
	agreement, err := c.State.Agree(mine)
	if err != nil {
		return nil, err
	}
	c.news = make(chan struct{}, 1)
	start, pause := clock(), firstInquiry
	inquiry := time.NewTimer(pause)
	defer inquiry.Stop()
	for due := false; ; {
		e.Network.Poll(true)
		e.review()
		if survivors, err := agreement.Outcome(); survivors != nil || err != nil {
			return survivors, err
		}
		if ctx.Err() != nil {
			return c.giveUp(agreement, fault.Ended(ctx))
		}
		leads := agreement.Leads()
		if due || !leads {
			for _, rank := range agreement.Inquire(clock()-start >= longestInquiry) {
				e.Network.Check(rank)
			}
		}
		if due && (leads || e.Process) { // a goroutine that has voted hears of all that matters
			due, pause = false, min(2*pause, longestInquiry/2)
			inquiry.Reset(pause)
		}
		e.expected = true
		e.parked++
		e.leave()
		e.Unlock()
		select {
		case <-c.news:
		case <-ctx.Done():
		case <-inquiry.C:
			due = true
		}
		e.Lock()
		e.parked--
	}
}

func (c *Context) giveUp(agreement *failure.Agreement, cause error) (survivors []failure.Survivor, err error) {
	gaveUp := &failure.GaveUp{Cause: cause}
	if errors.Is(cause, context.DeadlineExceeded) {
		agreement.AskWhoIsAbsent()
		c.pollUntil(answerTime, func() (answered bool) {
			gaveUp.Awaited, answered = agreement.Absent()
			survivors, err = agreement.Outcome()
			return answered || survivors != nil || err != nil
		})
	}
	if survivors != nil || err != nil {
		return survivors, err
	}
	return nil, gaveUp
}
