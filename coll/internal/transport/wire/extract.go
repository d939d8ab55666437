package wire

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// piecePolls outlast the writing of a piece, unless its sender has lost the CPU.
const piecePolls = 4 * progress.ExtractPolls

func (n *Network) Extract(context uint64, e *match.Envelope, into buffer.Buffer) bool {
	l := n.links[e.From]
	if l == nil || l.direct == nil || l.in.kind != 0 || len(l.in.partial) > 0 || l.peerGone || n.writing.First() != nil || into.Bytes() > threshold.Buffered {
		return false
	}
	frame := l.direct.Peek(progress.ExtractPolls)
	if into.Bytes() > threshold.Direct {
		frame = l.awaitLong(frame, into.Bytes())
	}
	got := &l.in.Envelope
	to, payload, whole := decodeEager(frame, got)
	if !whole {
		return l.extractPieces(frame, context, e, into)
	}
	if to != context || len(frame) != headerBytes+len(payload) || !progress.Fits(e, into, got.Tag, got.Hash, got.Len) || !into.UnpackStart(got.Len, payload) {
		return false
	}
	l.direct.Skip()
	l.countReceived(len(payload))
	return true
}

// awaitLong goes on peeking for about as long as so many bytes take to arrive, unless another goroutine
// wants the lock. It takes in credit, which comes before every few replies to long messages.
func (l *link) awaitLong(frame []byte, bytes int) []byte {
	for peeks := bytes / threshold.Piece; peeks > 0 && !l.network.engine.Contended(); peeks-- {
		if h, ok := decodeAlone(frame); ok && h.kind == credit && h.payload == 0 {
			l.direct.Skip()
			l.hearCredit(&h)
		} else if frame != nil {
			break
		}
		frame = l.direct.Peek(progress.ExtractPolls)
	}
	return frame
}

// extractPieces is Extract for a header that has come ahead of its payload.
func (l *link) extractPieces(frame []byte, context uint64, e *match.Envelope, into buffer.Buffer) bool {
	h, ok := decodeAlone(frame)
	if !ok || h.kind != eager || h.context != context || !into.Packed() || !progress.Fits(e, into, h.Tag, h.Hash, h.Len) {
		return false
	}
	if into = into.Sub(0, h.Len); into.Bytes() != h.payload || !l.direct.ReadRest(into.Memory(), piecePolls) {
		return false
	}
	l.countReceived(h.payload)
	return true
}

// decodeAlone decodes data that is one narrow header, and no more.
func decodeAlone(data []byte) (h header, ok bool) {
	ok = len(data) == headerBytes && headerLen(data) == headerBytes && h.decode(data) == nil
	return h, ok
}
