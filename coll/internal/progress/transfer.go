package progress

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// A Source is a Network's side of a message that has arrived, at least as far as its envelope.
type Source interface {
	// Accept moves the data to a receive that fits, and then calls its Complete.
	Accept(*Transfer)
	// Abandon lets go of the receive that was accepted, which is not complete.
	Abandon()
	// Discard says that nobody will receive the message.
	Discard()
}

// A Sink is a Network's side of a send that is not complete.
type Sink interface {
	// Withdraw lets go of the send, and of its buffer.
	Withdraw()
}

// A Message is what a Network delivers.
type Message struct {
	match.Envelope
	Source Source
	queued match.Message[Message]
}

type transferState uint8

const (
	unused transferState = iota
	posted               // a receive without a message
	moving               // a send, or a receive that has matched
	complete
	unfit // a receive whose message does not fit
)

// A Transfer is one send or receive.
type Transfer struct {
	match.Envelope // of a receive: what it expects
	Buffer         buffer.Buffer

	// Of a send:
	To          failure.Address
	Context     *Context
	Synchronous bool // it is complete only once it has been matched
	Deferrable  bool // more may follow at once, so it need not leave before the next Poll
	Duplex      bool // the rank is likely to be receiving meanwhile
	Sink        Sink

	// Of a receive:
	Got    match.Envelope
	Source Source
	Moved  int // grows while data arrives
	// Grow, if it is set, provides the Buffer for a message of n elements.
	Grow func(n int) buffer.Buffer

	state  transferState
	member int // the peer, or match.Any
	owner  interface{ completed() }
	place  match.Receive[Transfer]
}

// initSend addresses t to a peer.
func (t *Transfer) initSend(c *Context, element *buffer.Element, src buffer.Buffer, to, tag int) {
	t.From, t.Tag, t.Hash, t.Len = c.engine.Rank, tag, element.Shape, src.Len()
	t.Context, t.Buffer = c, src
	t.member = c.FirstPeer + to
	t.To = c.Members()[t.member]
}

// inject sends t at once if it is eager, and nothing has gone wrong. Otherwise it does nothing.
func (t *Transfer) inject() (sent bool) {
	c := t.Context
	return !t.Synchronous && !c.Troubled() && !c.Shared.HasClosed(t.member) && c.engine.Network.Inject(t)
}

// Complete ends a transfer, after which its owner may reuse it.
func (t *Transfer) Complete() {
	t.state, t.Source, t.Sink = complete, nil, nil
	t.owner.completed()
}

// Bufferable reports whether a send may be complete before it has been matched.
func (t *Transfer) Bufferable() bool { return !t.Synchronous && t.Buffer.Bytes() <= threshold.Buffered }

func (t *Transfer) fits(m *match.Envelope) bool {
	n := t.Buffer.Len()
	return m.Hash == t.Hash && m.Total == t.Total && (m.Len == n || m.Len < n && !match.IsCollective(t.Tag))
}

// accept gives the receive t a message. The send of one that does not fit stays
// open, unless it is buffered, until the receiver revokes the communicator.
func (t *Transfer) accept(m *Message) {
	t.Got = m.Envelope
	if t.Grow != nil && m.Hash == t.Hash {
		t.Buffer = t.Grow(m.Len)
	}
	if !t.fits(&m.Envelope) {
		t.state = unfit
		t.Context.markChanged()
		m.Source.Discard()
		return
	}
	t.state, t.Source = moving, m.Source
	m.Source.Accept(t)
}

// Receive is Deliver's short way, for a message whose data is at hand. It fills and completes
// the posted receive. If there is none, or the message does not fit, it does nothing. The lock is held.
func (e *Engine) Receive(context uint64, m *match.Envelope, data []byte) (received bool) {
	c := e.contexts.find(context)
	if c == nil {
		return false
	}
	t := c.posted.Next(m.From, m.Tag)
	if t == nil {
		t = c.posted.Find(m.From, m.Tag)
	}
	if t == nil || t.Grow != nil || !t.fits(m) || !t.Buffer.UnpackStart(m.Len, data) {
		return false
	}
	c.posted.Remove(&t.place)
	e.arrivals++
	// Field by field: copying a struct that was just written stalls the CPU.
	t.Got.From, t.Got.Tag, t.Got.Len, t.state = m.From, m.Tag, m.Len, complete
	t.owner.completed()
	return true
}

// Deliver gives a context a message. The lock is held.
func (e *Engine) Deliver(context uint64, m *Message) {
	e.arrivals++
	c := e.contexts.find(context)
	if c == nil {
		if !match.IsCollective(m.Tag) {
			e.detector.RejectMessage(m.From, context)
		}
		m.Source.Discard()
		return
	}
	if t := c.posted.Find(m.From, m.Tag); t != nil {
		c.posted.Remove(&t.place)
		t.accept(m)
		return
	}
	c.unexpected.Add(&m.queued, m, m.From, m.Tag)
	for t := c.probes.Find(m.From, m.Tag); t != nil; t = c.probes.Find(m.From, m.Tag) {
		c.probes.Remove(&t.place)
		t.Got = m.Envelope
		t.Complete()
	}
}

func (c *Context) receive(t *Transfer) {
	if m := c.unexpected.Find(t.From, t.Tag); m != nil {
		c.unexpected.Remove(&m.queued)
		t.accept(m)
		return
	}
	t.state = posted
	c.posted.Post(&t.place, t, t.From, t.Tag)
}

func (c *Context) send(t *Transfer) {
	t.state = moving
	c.engine.Network.Send(t)
}

// rankOf returns the rank of a member, or match.Any.
func (c *Context) rankOf(member int) int {
	if member == match.Any {
		return match.Any
	}
	return c.Members()[member].Rank
}

// peerRank returns the rank of a peer, or match.Any.
func (c *Context) peerRank(peer int) int {
	if peer == match.Any {
		return match.Any
	}
	return c.Members()[c.FirstPeer+peer].Rank
}
