package progress

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
)

// AnswerTime is how long a failing call waits for reports that would improve its error.
const AnswerTime = 250 * time.Millisecond

// Fail revokes c over the failure of collective seq, and returns the first cause.
func (c *Context) Fail(doing string, seq uint64, err error) *fault.Fault {
	c.engine.Lock()
	defer c.engine.Unlock()
	c.failureReported = true
	if f := c.Revoked(); f != nil {
		return c.NameClosure(f, doing)
	}
	return c.Revoke(c.diagnose(doing, seq, err))
}

func (c *Context) diagnose(doing string, seq uint64, err error) *fault.Fault {
	switch cause := err.(type) {
	case *fault.Fault:
		if c.LeftUnheard(cause) {
			c.linger(AnswerTime, never)
		}
		return cause
	case *failure.Mismatch:
		if cause.IsOfCalls() { // the member's report will show its call, and revoke c
			c.Reveal()
			c.Ask(c.Members()[cause.Member])
			c.linger(AnswerTime, never)
		}
		return c.Explain(cause)
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		return c.Blame(doing, err, "")
	}
	if c.Shared == nil {
		c.awaitSurvey()
	}
	if f := c.Revoked(); f != nil {
		return f
	}
	return c.Diagnose(doing, seq, err)
}

const noLimit time.Duration = math.MaxInt64

func never() bool { return false }

// linger gives answers some time to come in, unless c is revoked.
func (c *Context) linger(limit time.Duration, enough func() bool) {
	c.awaitNews(limit, nil, func() bool { return enough() || c.Revoked() != nil })
}

// awaitNews returns when done says so, which it asks whenever c has learnt something, or when
// the time is up or ended is closed. It parks, since the rank that answers needs the CPU.
func (c *Context) awaitNews(limit time.Duration, ended <-chan struct{}, done func() bool) {
	var timeUp <-chan time.Time
	if limit != noLimit {
		timer := time.NewTimer(limit)
		defer timer.Stop()
		timeUp = timer.C
	}
	e := c.engine
	defer e.leave()
	for over := false; ; {
		e.Network.Poll(true)
		if e.review(); done() || over {
			return
		}
		if c.news == nil {
			c.news = make(chan struct{})
		}
		news := c.news
		e.expected = true
		e.parked++
		e.leave()
		e.Unlock()
		kicked := false
		select {
		case <-news:
		case <-e.kick:
			kicked = true
		case <-ended:
			over = true
		case <-timeUp:
			over = true
		}
		e.Lock()
		e.parked--
		e.armed = e.armed && !kicked
	}
}
