package progress

import (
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
	rank := match.Any
	if from != match.Any {
		rank = c.peers()[from].Rank
	}
	m := c.unexpected.Find(rank, tag)
	if m == nil {
		e.pollOnce()
		e.leave()
		m = c.unexpected.Find(rank, tag)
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
