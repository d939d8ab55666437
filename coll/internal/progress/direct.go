package progress

import (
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
