package progress

import (
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/match"
)

// A short message needs no Op, or little of one, while nothing has gone wrong.

const (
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

// SendDirect is the short way for a blocking send to a peer. If it returns false, it has done nothing.
func (c *Context) SendDirect(src buffer.Buffer, shape uint64, to, tag int) (sent bool) {
	e := c.engine
	e.Lock()
	t := &e.direct
	t.From, t.Tag, t.Hash, t.Len, t.Buffer = e.Rank, tag, shape, src.Len(), src
	t.Context, t.member, t.To = c, c.FirstPeer+to, c.Members()[c.FirstPeer+to]
	if sent = e.Observer == nil && c.mayInject(t) && e.Network.Inject(t); sent {
		e.calls++
	}
	t.Context, t.Buffer = nil, buffer.Buffer{}
	e.Unlock()
	return sent
}

func (c *Context) mayInject(t *Transfer) bool {
	return !t.Synchronous && !c.Troubled() && !c.Shared.HasClosed(t.member)
}

// Recv is a blocking receive from a peer. It tries the short way first, while no op is open.
func (c *Context) Recv(ctx context.Context, element *buffer.Element, dst buffer.Buffer, from, tag int) (Status, error) {
	engine := c.engine
	engine.Lock()
	defer engine.Unlock()
	if engine.open == 0 && engine.Observer == nil && !engine.Oversubscribed && !c.Troubled() {
		e := &engine.direct.Envelope
		e.From, e.Tag, e.Hash = c.Members()[c.FirstPeer+from].Rank, tag, element.Shape
		if c.unexpected.Find(e.From, tag) == nil && engine.Network.Extract(c.Address().Context, e, dst) {
			status := Status{from, e.Tag, e.Len}
			if engine.calls++; engine.deferred.Load() {
				engine.serveDeferredTick()
			}
			return status, nil
		}
	}
	// The lock stays held until the first Poll, so a message that Extract has begun to copy goes to this receive.
	return c.exchange(ctx, &Arguments{Name: "Recv", Element: element, Dst: dst, From: from, To: ProcNull, Tag: tag})
}

var injected = requestState{status: noMessage}

// StartDirect is the short way for Start: for a send that leaves at once, and a receive whose message
// has yet to come. Otherwise it does nothing, and returns nil.
func (x *Exchange) StartDirect(ctx context.Context) (r *Request) {
	e, c := x.engine, x.context
	if !e.mu.TryLock() { // Lock and Unlock are too long to be inlined, and nothing here calls for a review
		e.Lock()
	}
	switch {
	case x.active || e.Observer != nil:
	case x.From == ProcNull:
		if t := &x.send; x.To != ProcNull && c.mayInject(t) {
			if t.Deferrable, t.Duplex = true, true; e.Network.Inject(t) {
				x.status, r = noMessage, e.newRequest()
				r.setUnshared(&injected)
			}
		}
	case x.To == ProcNull && !c.Troubled() && c.unexpected.Empty():
		t := &x.recv
		t.state = posted
		c.posted.Post(&t.place, t, t.From, t.Tag)
		r = e.newRequest()
		x.active, x.canceled, x.ctx, x.request, x.pending = true, false, ctx, r, 1
		r.setUnshared(&x.running)
		x.stayOpen(x.bytes)
		e.Attend()
	}
	e.mu.Unlock()
	return r
}

// finishDirect is the short way for completed: for a request that only receives, that nobody waits
// for or supervises, and that ends as it did last time. Otherwise it does nothing.
func (x *Exchange) finishDirect(m *match.Envelope) (finished bool) {
	e, ended := x.engine, x.ended
	if x.request == nil || x.To != ProcNull || ended == nil || ended.status != (Status{x.From, m.Tag, m.Len}) ||
		x.isLong || len(x.waiters) > 0 || x.done != nil || x.inContext.Listed() || e.Observer != nil {
		return false
	}
	x.request.state.Store(ended)
	x.active, x.isOpen, x.ctx, x.request, x.status, x.recv.state = false, false, nil, nil, ended.status, unused
	x.inSupervisor.Remove()
	if e.open--; e.open == 0 {
		e.drained++
	}
	return true
}
