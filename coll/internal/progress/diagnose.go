package progress

import (
	"context"
	"time"

	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
)

// Fail revokes c over the failure of collective seq, and returns the first cause.
func (c *Context) Fail(doing string, seq uint64, err error) *fault.Fault {
	c.engine.Lock()
	defer c.engine.Unlock()
	c.failureReported = true
	if f := c.Revoked(); f != nil {
		return c.NameClosure(f, doing)
	}
	return c.Revoke(c.Diagnose(doing, seq, err))
}

// Agree is failure.State.Agree for a caller without the lock.
func (c *Context) Agree(ctx context.Context, mine failure.ContextIDs, evict []int) ([]failure.Survivor, error) {
	e := c.engine
	e.Lock()
	defer e.Unlock()
	c.failureReported = true
	e.poller.drivers++
	e.drain(nil) // a rank that was stopped may have been evicted meanwhile
	e.poller.drivers--
	return c.State.Agree(ctx, mine, evict)
}

// A contextWaiter is a Context as a failure.Waiter.
type contextWaiter struct{ c *Context }

func (w contextWaiter) Changed() { w.c.markChanged() }

// Await parks at once, since the rank that answers needs the CPU.
func (w contextWaiter) Await(limit time.Duration, ended <-chan struct{}, done func() bool) {
	c := w.c
	var timeUp <-chan time.Time
	if limit != failure.NoLimit {
		timer := time.NewTimer(limit)
		defer timer.Stop()
		timeUp = timer.C
	}
	e := c.engine
	defer e.poller.leave()
	for over := false; ; {
		e.Network.Poll(true)
		e.review()
		if done() || over {
			return
		}
		if c.news == nil {
			c.news = make(chan struct{})
		}
		news := c.news
		e.poller.expectSleeper()
		e.poller.parked++
		e.poller.leave()
		over = e.poller.sleep(news, ended, timeUp)
		e.poller.parked--
	}
}
