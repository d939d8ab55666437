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
	// A deputy has deputyTime to answer a claim, and all of them electionTime. The roll call has
	// the rest of answerTime, and goes on while answers come: a busy host should not get ranks blamed.
	deputyTime, electionTime = 50 * time.Millisecond, 150 * time.Millisecond
	quietTime                = answerTime - electionTime
	// termTime is how long the others wait for its verdict.
	termTime = time.Second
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
		if c.LeftUnheard(cause) {
			c.linger(answerTime, never)
		}
		return cause
	case *failure.Mismatch:
		if cause.Sent == cause.Expected { // the member's report will show its call, and revoke c
			c.Reveal()
			c.Ask(c.Members()[cause.Member])
			c.linger(answerTime, never)
		}
		return c.Explain(cause)
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		return c.Blame(doing, err, "")
	}
	if c.Shared == nil {
		c.awaitRollCall()
	}
	if f := c.Revoked(); f != nil {
		return f
	}
	return c.Verdict(doing, seq, err)
}

// awaitRollCall returns when this process has called the roll, or c is revoked.
func (c *Context) awaitRollCall() {
	for c.diagnosing && c.Revoked() == nil {
		c.linger(termTime, never)
	}
	c.diagnosing = true
	for term := 1; c.Revoked() == nil; term++ {
		start := clock()
		if c.elect(term) {
			c.callRoll(term, start)
			return
		}
	}
}

// elect reports whether this process is to call the roll. If no deputy answers, it is.
func (c *Context) elect(term int) bool {
	var won, settled bool
	for n, start := 0, clock(); !settled && c.Revoked() == nil; n++ {
		left := electionTime - (clock() - start)
		if left <= 0 || n == len(c.Members()) {
			return true
		}
		deputy := c.Deputy(n)
		c.Claim(deputy, term)
		c.engine.Network.Check(deputy.Rank)
		c.linger(min(left, deputyTime), func() bool {
			won, settled = c.Elected(term)
			return settled || c.HasLeft(deputy.Rank)
		})
	}
	c.linger(termTime, func() bool { // an earlier deputy may yet grant it
		won, _ = c.Elected(term)
		return won
	})
	return won && c.Revoked() == nil
}

func (c *Context) callRoll(term int, start time.Duration) {
	c.CallRoll(term)
	answers, lastAnswer, complete := 0, clock(), false
	for !complete && c.Revoked() == nil && (clock()-start < answerTime || clock()-lastAnswer < quietTime) {
		for _, m := range c.Members() {
			if c.Unanswered(m.Rank) {
				c.engine.Network.Check(m.Rank)
			}
		}
		c.linger(firstInquiry/2, func() bool {
			before := answers
			if answers, complete = c.Answers(); answers != before {
				lastAnswer = clock()
			}
			return complete
		})
	}
}

func never() bool { return false }

// linger gives answers some time to come in, unless c is revoked.
func (c *Context) linger(limit time.Duration, enough func() bool) {
	c.pollUntil(limit, func() bool { return enough() || c.Revoked() != nil })
}

// pollUntil polls ever more rarely, since all ranks may be doing so.
func (c *Context) pollUntil(limit time.Duration, done func() bool) {
	e := c.engine
	for start := clock(); !done() && clock()-start < limit; {
		e.Unlock()
		time.Sleep(min(answerPoll+(clock()-start)/4, firstInquiry))
		e.Lock()
		e.Network.Poll(true)
	}
}
