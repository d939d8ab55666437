package wire

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/progress"
)

const (
	// Direct.Fill is a plain copy below leastFilled bytes.
	leastFilled = 1 << 10
	// A message goes in pieces so that the receiver's copy overlaps the sender's. In an exchange the receiver
	// is busy sending, so up to duplexBytes it goes in one. That takes in a face of 64 by 64 float64 with its rim.
	duplexBytes = 35 << 10
)

func (n *Network) Inject(t *progress.Transfer) bool {
	l, bytes := n.links[t.To.Rank], t.Buffer.Bytes()
	if l == nil || l.direct == nil || len(l.out.queue) > 0 || !l.credit.Covers(bytes) || l.saidGoodbye || isWide(t.To.Context, &t.Envelope) {
		return false
	}
	if bytes > progress.DirectBytes && (!t.Duplex || bytes > duplexBytes) {
		return l.injectLong(t)
	}
	frame := l.direct.Reserve(headerBytes, bytes, t.Deferrable)
	switch {
	case frame == nil:
		return false
	case !t.Buffer.Packed():
		t.Buffer.PackInto(frame[headerBytes:])
	case bytes < leastFilled:
		copy(frame[headerBytes:], t.Buffer.Memory())
	default:
		l.direct.Fill(frame[headerBytes:], t.Buffer.Memory())
	}
	encodeNarrow((*[headerBytes]byte)(frame), eager, bytes, t.To.Context, &t.Envelope)
	l.direct.Commit(frame)
	l.countSent(t, bytes)
	return true
}

// injectLong leaves a message to send if that may offer it, or has to time it. The copies of
// a halo push the runtime out of the caches, so each line of code that it skips saves a miss.
func (l *link) injectLong(t *progress.Transfer) bool {
	tuned := l.mayOffer(t)
	if !t.Bufferable() || !t.Buffer.Packed() || tuned && !l.tuner.settledOnRing() {
		return false
	}
	body := t.Buffer.Memory()
	encodeNarrow(&l.network.head, eager, len(body), t.To.Context, &t.Envelope)
	if !l.direct.WriteWhole(l.network.head[:], body) {
		return false
	}
	if l.countSent(t, len(body)); tuned {
		l.tuner.count()
	}
	return true
}

func (l *link) countSent(t *progress.Transfer, bytes int) {
	l.out.messages++
	l.credit.Spend(bytes)
	l.receipts.add(t.Context, t.Tag)
}

func (n *Network) Extract(context uint64, e *match.Envelope, into buffer.Buffer) bool {
	l := n.links[e.From]
	if l == nil || l.direct == nil || l.in.kind != 0 || len(l.in.partial) > 0 || l.peerGone || n.writing.First() != nil || into.Bytes() > progress.DirectBytes {
		return false
	}
	frame := l.direct.Peek(progress.ExtractPolls)
	got := &l.in.Envelope
	to, payload, ok := decodeEager(frame, got)
	if !ok || to != context || len(frame) != headerBytes+len(payload) || !progress.Fits(e, into, got.Tag, got.Hash, got.Len) || !into.UnpackStart(got.Len, payload) {
		return false
	}
	l.direct.Skip()
	l.countReceived(len(payload))
	return true
}
