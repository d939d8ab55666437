package progress

import (
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/match"
)

// probe completes t once a message that it would match is there.
func (c *Context) probe(t *Transfer) {
	if m := c.unexpected.Find(t.From, t.Tag); m != nil {
		t.Got = m.Envelope
		t.Complete()
		return
	}
	t.state = posted
	c.probes.Post(&t.place, t, t.From, t.Tag)
}

const (
	// mostProbed is more messages than a peer's backlog can hold. It bounds a TryProbe during a flood.
	mostProbed = 1 << 15
	// A TryProbe that has made room waits for refillTime and refillPolls in all, for a sender to wake up and use it.
	refillTime, refillPolls = 5 * time.Millisecond, 100
)

// pollFor takes in messages until one matches, or no more have been sent.
func (c *Context) pollFor(rank, tag int) (m *Message) {
	e := c.engine
	var waitingSince time.Duration
	for first, waits := e.arrivals, 0; m == nil && e.arrivals-first < mostProbed; {
		before := e.arrivals
		refillDue := before != first && e.Network.Withheld(rank)
		e.pollOnce()
		m = c.unexpected.Find(rank, tag)
		if m != nil || e.arrivals != before {
			continue
		}
		if !refillDue || waits >= refillPolls && clock()-waitingSince >= refillTime {
			break
		}
		if waits == 0 {
			waitingSince = clock()
		}
		waits++
		e.admitContenders()
	}
	e.poller.leave()
	return m
}

// TryProbe describes a message that a receive would match, if there is one.
func (c *Context) TryProbe(from, tag int) (_ Status, found bool, _ *fault.Fault) {
	e := c.engine
	e.Lock()
	defer e.Unlock()
	e.calls++
	if f := c.Revoked(); f != nil {
		return Status{}, false, c.NameClosure(f, "TryProbe")
	}
	if from == ProcNull {
		return noMessage, true, nil
	}
	rank := c.peerRank(from)
	m := c.unexpected.Find(rank, tag)
	if m == nil {
		m = c.pollFor(rank, tag)
	}
	if m != nil {
		c.Wildcard.Found()
		return c.statusOf(&m.Envelope, from), true, nil
	}
	if from == match.Any {
		c.Wildcard.Missed()
		if !c.Troubled() {
			return Status{}, false, nil
		}
		return Status{}, false, c.Wildcard.NobodyLeft()
	}
	c.Inquiries.Missed(c.peers()[from])
	return Status{}, false, c.Gone(rank)
}
