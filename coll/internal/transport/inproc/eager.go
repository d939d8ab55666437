package inproc

import (
	"math"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// mostSpare bounds the records that a flood of unexpected messages leaves behind.
const mostSpare = 256

// A message is an eager one that was unexpected.
type message struct {
	progress.Message
	network *Network
	packet  packet
}

func (n *Network) Inject(t *progress.Transfer) bool {
	p, bytes := n.peer(t.To.Rank), t.Buffer.Bytes()
	if bytes > threshold.GoroutineEager || t.Len > math.MaxInt32 || !p.credit.Covers(bytes) {
		return false
	}
	p.credit.Spend(bytes)
	p.prepare(bytes, n.headAtSend == n.head) // two sends in a row are likely to have more behind them
	n.headAtSend = n.head
	var scratch *buffer.Scratch
	if bytes > threshold.InboxInline {
		scratch = buffer.Borrow(bytes)
		t.Buffer.PackInto(scratch.Bytes)
	}
	s := p.claim()
	if 0 < bytes && bytes <= threshold.InboxInline {
		t.Buffer.PackInto(s.inline[:])
	}
	s.kind, s.bytes, s.from, s.len, s.scratch = eager, uint16(bytes), int32(t.From), int32(t.Len), scratch
	s.context, s.hash, s.tag, s.total = t.To.Context, t.Hash, t.Tag, t.Total
	n.post(p.Network, s)
	return true
}

func (n *Network) Extract(context uint64, e *match.Envelope, into buffer.Buffer) bool {
	if into.Bytes() > threshold.GoroutineEager {
		return false
	}
	p := n.peek(progress.ExtractPolls)
	if p == nil || p.kind != eager || p.context != context {
		return false
	}
	m := match.Envelope{From: int(p.from), Tag: p.tag, Hash: p.hash, Len: int(p.len)}
	if !progress.Fits(&m, e, into) {
		return false
	}
	e.From, e.Tag, e.Len = m.From, m.Tag, m.Len
	n.skip()
	p.unpack(into)
	p.scratch.Return()
	n.release(e.From, int(p.bytes))
	return true
}

func (p *packet) unpack(into buffer.Buffer) {
	into.Sub(0, int(p.len)).UnpackFrom(p.data())
}

func (p *packet) data() []byte {
	if p.scratch != nil {
		return p.scratch.Bytes[:p.bytes]
	}
	return p.inline[:p.bytes]
}

func (n *Network) receiveEager(p *packet) {
	envelope := match.Envelope{From: int(p.from), Tag: p.tag, Hash: p.hash, Len: int(p.len), Total: p.total}
	if n.engine.Receive(p.context, &envelope, p.data()) {
		p.scratch.Return()
		n.release(envelope.From, int(p.bytes))
		return
	}
	var m *message
	if last := len(n.spare) - 1; last >= 0 {
		m, n.spare = n.spare[last], n.spare[:last]
	} else {
		m = &message{network: n}
		m.Source = m
	}
	m.Envelope, m.packet.bytes, m.packet.len, m.packet.scratch, m.packet.inline = envelope, p.bytes, p.len, p.scratch, p.inline
	n.engine.Deliver(p.context, &m.Message)
}

func (m *message) Accept(t *progress.Transfer) {
	m.packet.unpack(t.Buffer)
	m.Discard()
	t.Complete()
}

// Abandon is never needed, since Accept completes.
func (*message) Abandon() {}

func (m *message) Discard() {
	n := m.network
	n.release(m.From, int(m.packet.bytes))
	m.packet.scratch.Return()
	m.packet.scratch = nil
	if len(n.spare) < mostSpare {
		n.spare = append(n.spare, m)
	}
}
