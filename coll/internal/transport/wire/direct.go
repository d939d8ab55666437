package wire

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/progress"
)

func (n *Network) Inject(c *progress.Context, to failure.Address, e *match.Envelope, data buffer.Buffer, burst bool) bool {
	l, bytes := n.links[to.Rank], data.Bytes()
	if l == nil || l.direct == nil || bytes > progress.DirectBytes || len(l.out.queue) > 0 || !l.credit.Covers(bytes) || l.saidGoodbye {
		return false
	}
	// Field by field: copying a struct that was just written stalls the CPU.
	var h header
	h.kind, h.payload, h.context, h.Tag, h.Hash, h.Len, h.Total = eager, bytes, to.Context, e.Tag, e.Hash, e.Len, e.Total
	if h.isWide() {
		return false
	}
	frame := l.direct.Reserve(headerBytes, bytes, burst)
	if frame == nil {
		return false
	}
	if data.Packed() {
		l.direct.Fill(frame[headerBytes:], data.Memory())
	} else {
		data.PackInto(frame[headerBytes:])
	}
	h.encode(frame)
	l.direct.Commit(frame)
	l.out.messages++
	l.credit.Spend(bytes)
	l.receipts.add(c, e.Tag)
	return true
}

func (n *Network) Extract(context uint64, e *match.Envelope, into buffer.Buffer) bool {
	l := n.links[e.From]
	if l == nil || l.direct == nil || l.in.kind != 0 || len(l.in.partial) > 0 || l.peerGone || n.writing.First() != nil || into.Bytes() > progress.DirectBytes {
		return false
	}
	frame := l.direct.Peek(progress.ExtractPolls)
	var h header
	if len(frame) < headerBytes || headerLen(frame) > headerBytes || h.decode(frame) != nil || h.kind != eager || h.context != context ||
		len(frame) != headerBytes+h.payload || !progress.Fits(e, into, h.Tag, h.Hash, h.Len) {
		return false
	}
	if into = into.Sub(0, h.Len); into.Bytes() != h.payload {
		return false
	}
	into.UnpackFrom(frame[headerBytes:])
	l.direct.Skip()
	l.countReceived(h.payload)
	return true
}
