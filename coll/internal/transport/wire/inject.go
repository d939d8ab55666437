package wire

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/threshold"
)

func (n *Network) Inject(t *progress.Transfer) bool {
	l, bytes := n.links[t.To.Rank], t.Buffer.Bytes()
	if l == nil || l.direct == nil || len(l.out.queue) > 0 || !l.credit.Covers(bytes) || l.saidGoodbye || isWide(t.To.Context, &t.Envelope) {
		return false
	}
	if bytes > threshold.Direct && (!t.Duplex || bytes > threshold.Duplex) {
		return l.injectLong(t)
	}
	frame := l.direct.Reserve(headerBytes, bytes, t.Deferrable)
	switch {
	case frame == nil:
		return false
	case !t.Buffer.Packed():
		t.Buffer.PackInto(frame[headerBytes:])
	case bytes < threshold.Filled:
		copy(frame[headerBytes:], t.Buffer.Memory())
	default:
		l.direct.Fill(frame[headerBytes:], t.Buffer.Memory())
	}
	encodeNarrow((*[headerBytes]byte)(frame), eager, bytes, t.To.Context, &t.Envelope)
	l.direct.Commit(frame)
	l.countSent(t, bytes)
	return true
}

// injectLong saves more than its few instructions: long copies push the code of send out of the caches.
func (l *link) injectLong(t *progress.Transfer) bool {
	n, bytes := l.network, t.Buffer.Bytes()
	switch {
	case !t.Bufferable() || !l.direct.HasRoom(bytes):
		return false
	case !t.Buffer.Packed() && bytes/t.Len > threshold.Piece: // a piece has whole elements
		return false
	}
	encodeNarrow(&n.head, eager, bytes, t.To.Context, &t.Envelope)
	if t.Buffer.Packed() {
		n.parts = append(n.parts[:0], n.head[:], t.Buffer.Memory())
		l.stream.Write(n.parts)
		clear(n.parts)
	} else {
		l.packPieces(t.Buffer)
	}
	l.countSent(t, bytes)
	return true
}

// packPieces writes the network's head, and packs the data straight into the stream, which has room.
func (l *link) packPieces(data buffer.Buffer) {
	head := l.direct.Reserve(headerBytes, 0, false)
	copy(head, l.network.head[:])
	l.direct.Commit(head)
	for at, n := 0, data.Fitting(2*threshold.Piece); at < data.Len(); at += n {
		piece := data.Window(at, n)
		memory := l.direct.Reserve(0, piece.Bytes(), false)
		piece.PackInto(memory)
		l.direct.Commit(memory)
	}
}

func (l *link) countSent(t *progress.Transfer, bytes int) {
	l.out.messages++
	l.credit.Spend(bytes)
	l.receipts.add(t.Context, t.Tag)
}
