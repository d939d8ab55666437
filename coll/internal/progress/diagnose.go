package progress

import (
	"context"
	"errors"
	"time"

	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
)

const (
	// answerTime is how long a failing call waits for reports that would improve its error.
	answerTime = 250 * time.Millisecond
	answerPoll = time.Millisecond
)

// Fail revokes c over the failure of collective seq, and returns the first cause.
func (c *Context) Fail(doing string, seq uint64, err error) *fault.Fault {
	c.engine.Lock()
	defer c.engine.Unlock()
	if f := c.Revoked(); f != nil {
		return f
	}
	return c.Revoke(c.diagnose(doing, seq, err))
}

func (c *Context) diagnose(doing string, seq uint64, err error) *fault.Fault {
	switch cause := err.(type) {
	case *fault.Fault:
		return cause
	case *failure.Mismatch:
		if cause.Sent == cause.Expected { // the member's report will show its call, and revoke c
			c.Reveal()
			c.Ask(c.Members()[cause.Member])
			c.linger(func() bool { return false })
		}
		return c.Explain(cause)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		roll := c.CallRoll(seq)
		c.linger(roll.Complete)
		if missing := roll.Missing(); missing != nil {
			return c.BlameRanks(doing, err, missing, "never arrived")
		}
	}
	return c.Blame(doing, err, "")
}

// linger gives answers a moment to come in.
func (c *Context) linger(enough func() bool) {
	e := c.engine
	for start := clock(); !enough() && c.Revoked() == nil && clock()-start < answerTime; {
		e.Unlock()
		time.Sleep(answerPoll)
		e.Lock()
		e.Network.Poll(true)
	}
}

// Agree returns the context IDs of the members that have survived, by rank, the same on all of them.
func (c *Context) Agree(ctx context.Context, mine failure.ContextIDs) (map[int]failure.ContextIDs, error) {
	e := c.engine
	e.Lock()
	defer e.Unlock()
	agreement, err := c.State.Agree(mine)
	if err != nil {
		return nil, err
	}
	c.news = make(chan struct{}, 1)
	for start, pause := clock(), answerPoll; ; pause = min(2*pause, longestInquiry/2) {
		e.Network.Poll(true)
		survivors, silent, err := agreement.Advance()
		if silent == nil {
			return survivors, err
		}
		var ranks []int
		for _, m := range silent {
			if ranks = append(ranks, m.Rank); clock()-start >= firstInquiry {
				c.Watch(m)
				e.Network.Check(m.Rank)
			}
		}
		if ctx.Err() != nil {
			return nil, &failure.GaveUp{Cause: fault.Ended(ctx), Awaited: ranks}
		}
		e.expected = true
		e.parked++
		e.leave()
		e.Unlock()
		select {
		case <-c.news:
		case <-ctx.Done():
		case <-time.After(pause):
		}
		e.Lock()
		e.parked--
	}
}
