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

// probeMisses is when TryProbe last asked after each peer, or after match.Any. A
// loop of TryProbe is a wait, and has to learn of a lost rank as one does.
type probeMisses map[int]time.Duration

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
		c.wildcard.firstMiss = 0
		return c.statusOf(&m.Envelope, from), true, nil
	}
	switch c.inquireAfter(from); {
	case !c.Troubled():
		return Status{}, false, nil
	case from == match.Any:
		return Status{}, false, c.NobodyLeft(c.FirstPeer, c.Peers)
	}
	return Status{}, false, c.Gone(rank)
}

// inquireAfter asks after a peer, or all, now and then.
func (c *Context) inquireAfter(from int) {
	now := clock()
	last, missed := c.probeMisses[from]
	if missed && now-last < 2*firstInquiry {
		return
	}
	if c.probeMisses == nil {
		c.probeMisses = probeMisses{}
	}
	if c.probeMisses[from] = now; !missed {
		return
	}
	if from != match.Any {
		c.Watch(c.peers()[from])
		c.engine.Network.Check(c.peers()[from].Rank)
		return
	}
	if c.wildcard.firstMiss == 0 {
		c.wildcard.firstMiss = now
	}
	c.keepWitness(now-c.wildcard.firstMiss >= dialTime)
	for rank := range c.connectedPeers {
		c.engine.Network.Check(rank)
	}
}
