package wire

import (
	"slices"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// piecePolls outlast the writing of a piece, unless its sender has lost the CPU.
const piecePolls = 4 * progress.ExtractPolls

// mostWildExtracts receives from any source may follow each other without a Poll, which gives the other transports their turn.
const mostWildExtracts = 64

func (n *Network) Extract(context uint64, e *match.Envelope, into buffer.Buffer) bool {
	if n.writing.First() != nil || into.Bytes() > threshold.Buffered {
		return false
	}
	l := n.awaitSource(e.From)
	if l == nil || l.direct == nil || l.peerGone || !l.in.betweenFrames() {
		return false
	}
	frame := l.direct.Peek(progress.ExtractPolls)
	if into.Bytes() > threshold.Direct {
		frame = l.awaitLong(frame, into.Bytes())
	}
	var h header
	h.From = l.rank
	if !h.decodeNarrow(frame) || h.kind != eager || h.context != context || !progress.Fits(&h.Envelope, e, into) {
		return false
	}
	switch payload := frame[headerBytes:]; {
	case len(payload) == h.payload && into.UnpackStart(h.Len, payload):
		l.direct.Skip()
	case len(payload) > 0 || !l.extractPieces(into.Sub(0, h.Len), h.payload):
		return false
	}
	e.From, e.Tag, e.Len = h.From, h.Tag, h.Len
	l.countReceived(h.payload)
	return true
}

// awaitSource returns the link to a rank or, for match.Any, one that soon has something to read. It may return nil.
func (n *Network) awaitSource(rank int) *link {
	if rank != match.Any {
		return n.links[rank]
	}
	if n.awaiter == nil || n.wildExtracts == mostWildExtracts {
		return nil
	}
	n.wildExtracts++
	n.sources = n.awaiter.Await(n.sources[:0], progress.ExtractPolls)
	switch len(n.sources) {
	case 0:
		return nil
	case 1: // spares the division
		return n.links[n.sources[0]]
	}
	return n.links[n.sources[n.wildExtracts%len(n.sources)]]
}

func (r *reader) betweenFrames() bool { return r.kind == 0 && len(r.partial) == 0 }

// awaitLong goes on peeking for about as long as so many bytes take to arrive, unless another goroutine
// wants the lock. It takes in credit, which comes before every few replies to long messages.
func (l *link) awaitLong(frame []byte, bytes int) []byte {
	for peeks := bytes / threshold.Piece; peeks > 0 && !l.network.engine.Contended(); peeks-- {
		var h header
		if len(frame) == headerBytes && h.decodeNarrow(frame) && h.kind == credit {
			l.direct.Skip()
			l.hearCredit(&h)
		} else if frame != nil {
			break
		}
		frame = l.direct.Peek(progress.ExtractPolls)
	}
	return frame
}

// extractPieces reads a payload of so many bytes whose header has come ahead of it.
func (l *link) extractPieces(into buffer.Buffer, bytes int) bool {
	if !into.Packed() || into.Bytes() != bytes {
		return false
	}
	if l.direct.ReadRest(into.Memory(), piecePolls) {
		return true
	}
	// The receive may hold a part of this message, so the next Poll must not give it another rank's.
	l.network.ready = slices.Insert(l.network.ready, 0, l.rank)
	return false
}
