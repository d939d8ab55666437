package progress

import (
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/match"
)

// A call opens an Op only if it has to wait. An eager message that leaves or arrives at once needs none.

// ExtractPolls take a microsecond or two.
const ExtractPolls = 4000

// Fits reports whether a message is the one that a caller of Extract wants in its buffer.
func Fits(m, wanted *match.Envelope, into buffer.Buffer) bool {
	rightSource := m.From == wanted.From || wanted.From == match.Any
	rightTag := m.Tag == wanted.Tag || wanted.Tag == match.Any && !match.IsCollective(m.Tag)
	return rightSource && rightTag && m.Hash == wanted.Hash && m.Len <= into.Len()
}

// Send is a blocking send to a peer.
func (c *Context) Send(ctx context.Context, element *buffer.Element, src buffer.Buffer, to, tag int) error {
	e := c.engine
	e.Lock()
	defer e.Unlock()
	t := &e.direct
	t.initSend(c, element, src, to, tag)
	sent := e.Observer == nil && t.inject()
	t.Context, t.Buffer = nil, buffer.Buffer{}
	if sent {
		e.calls++
		return nil
	}
	_, err := c.exchange(ctx, &Arguments{Name: "Send", Element: element, Src: src, From: ProcNull, To: to, Tag: tag})
	return err
}

// Recv is a blocking receive from a peer, or from match.Any.
func (c *Context) Recv(ctx context.Context, element *buffer.Element, dst buffer.Buffer, from, tag int) (Status, error) {
	engine := c.engine
	engine.Lock()
	defer engine.Unlock()
	if engine.open == 0 && engine.Observer == nil && !engine.Oversubscribed && !c.Troubled() {
		e := &engine.direct.Envelope
		e.From, e.Tag, e.Hash = c.peerRank(from), tag, element.Shape
		if c.unexpected.Find(e.From, tag) == nil && engine.Network.Extract(c.Address().Context, e, dst) {
			status := c.statusOf(e, from)
			engine.calls++
			if engine.poller.ticker.isDeferred() {
				engine.poller.serveDeferredTick()
			}
			return status, nil
		}
	}
	// The lock stays held until the first Poll, so a message that Extract has begun to copy goes to this receive.
	return c.exchange(ctx, &Arguments{Name: "Recv", Element: element, Dst: dst, From: from, To: ProcNull, Tag: tag})
}

// Start is Op.Start. A repeated send that leaves at once does not begin its op.
func (x *Exchange) Start(ctx context.Context) *Request {
	e := x.engine
	e.Lock()
	defer e.Unlock()
	repeats := x.ended != nil && !x.active && e.Observer == nil
	if repeats && x.sendsOnly() {
		x.send.Deferrable, x.send.Duplex = true, true
		if x.send.inject() {
			e.calls++
			return x.sentRequest()
		}
	}
	return x.start(ctx)
}

// sentRequest returns the request of a repeated send that has left at once. Nothing tells
// such runs apart, so they share one, which saves each an allocation and an atomic store.
func (x *Exchange) sentRequest() *Request {
	if x.sent == nil {
		x.sent = new(Request)
		x.sent.state.Store(x.ended)
	}
	x.engine.requests.countEnd(x.ended)
	return x.sent
}
