package inproc

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/progress"
)

// mostSpare bounds the records that a flood of unexpected messages leaves behind.
const mostSpare = 256

// A message is an eager one that was unexpected.
type message struct {
	progress.Message
	network *Network
	bytes   int
	scratch *buffer.Scratch
	inline  [inlineBytes]byte
}

func payload(inline *[inlineBytes]byte, scratch *buffer.Scratch) []byte {
	if scratch != nil {
		return scratch.Bytes
	}
	return inline[:]
}

func (n *Network) receiveEager(p *packet) {
	envelope := match.Envelope{From: int(p.from), Tag: p.tag, Hash: p.hash, Len: int(p.len), Total: p.total}
	if t, found := n.engine.Match(p.context, &envelope); found {
		if t != nil {
			t.Buffer.Sub(0, envelope.Len).UnpackFrom(payload(&p.inline, p.scratch))
			t.Complete()
		}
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
	m.Envelope, m.bytes, m.scratch, m.inline = envelope, int(p.bytes), p.scratch, p.inline
	n.engine.Deliver(p.context, &m.Message)
}

func (m *message) Accept(t *progress.Transfer) {
	t.Buffer.Sub(0, m.Len).UnpackFrom(payload(&m.inline, m.scratch))
	m.Discard()
	t.Complete()
}

// Abandon is never needed, since Accept completes.
func (*message) Abandon() {}

func (m *message) Discard() {
	n := m.network
	n.release(m.From, m.bytes)
	m.scratch.Return()
	if m.scratch = nil; len(n.spare) < mostSpare {
		n.spare = append(n.spare, m)
	}
}
