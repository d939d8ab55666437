package progress

import (
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/match"
)

// A short message needs no Op while nothing has gone wrong, and nothing else is waiting.

const (
	// DirectBytes is the longest message that a Network injects or extracts.
	DirectBytes = 8 << 10
	// ExtractPolls take a microsecond or two.
	ExtractPolls = 4000
)

// Fits reports whether a message, of which the context and the source are right, is the one for Extract. Then it completes e.
func Fits(e *match.Envelope, into buffer.Buffer, tag int, hash uint64, elements int) bool {
	if hash != e.Hash || elements > into.Len() || tag != e.Tag && (e.Tag != match.Any || tag < 0) {
		return false
	}
	e.Tag, e.Len = tag, elements
	return true
}

func (c *Context) inject(a *Arguments, src buffer.Buffer, burst bool) bool {
	member := c.FirstPeer + a.To
	if a.Synchronous || c.Troubled() || c.Shared.HasClosed(member) {
		return false
	}
	e := &c.engine.direct
	e.From, e.Tag, e.Hash, e.Len = c.engine.Rank, a.Tag, a.Element.Shape, src.Len()
	return c.engine.Network.Inject(c, c.Members()[member], e, src, burst)
}

func (c *Context) extract(a *Arguments) bool {
	engine := c.engine
	if engine.open > 0 || engine.Oversubscribed || a.From < 0 || a.Element == nil || a.Grow != nil || c.Troubled() {
		return false
	}
	e := &engine.direct
	e.From, e.Tag, e.Hash = c.Members()[c.FirstPeer+a.From].Rank, a.Tag, a.Element.Shape
	return c.unexpected.Find(e.From, e.Tag) == nil && engine.Network.Extract(c.Address().Context, e, a.Dst)
}

var sent = requestState{status: noMessage}

// StartDirect is the short way for Start: for a send that leaves at once, and a receive whose message
// has yet to come. Otherwise it does nothing, and returns nil.
func (x *Exchange) StartDirect(ctx context.Context) (r *Request) {
	e, c := x.engine, x.context
	e.Lock()
	switch t := &x.recv; {
	case x.active || e.Observer != nil:
	case x.From == ProcNull:
		if x.To != ProcNull && c.inject(&x.Arguments, x.Src, true) {
			x.status, r = noMessage, e.newRequest()
			r.setUnshared(&sent)
		}
	case x.To == ProcNull && x.From != match.Any && !c.Troubled() && c.unexpected.Empty():
		t.From, t.Tag, t.Hash, t.Buffer, t.state = c.Members()[c.FirstPeer+x.From].Rank, x.Tag, x.Element.Shape, x.Dst, posted
		c.posted.Post(&t.place, t, t.From, t.Tag)
		r = e.newRequest()
		x.active, x.canceled, x.ctx, x.request, x.pending = true, false, ctx, r, 1
		r.setUnshared(&x.running)
		x.stayOpen(x.Dst.Bytes())
		e.Attend()
	}
	e.Unlock()
	return r
}
