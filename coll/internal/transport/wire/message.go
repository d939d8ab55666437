package wire

import (
	"fmt"
	"sync"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/table"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// A message is a peer's send, as its progress.Source. Its data goes straight to
// the receive if that has matched when a frame begins, and is buffered otherwise.
type message struct {
	progress.Message
	link      *link
	number    uint64
	inPending table.Node[message]
	wantsCTS  bool

	receive *progress.Transfer
	filled  int // elements

	scratch  *buffer.Scratch
	buffered []byte // a part of scratch
	whole    bool
}

var messages = sync.Pool{New: func() any {
	m := new(message)
	m.Source = m
	return m
}}

func misfit(bytes, elements int) error {
	return fmt.Errorf("it sent %d bytes that do not fit its message of %d elements", bytes, elements)
}

// newMessage returns the message that the reader's frame begins.
func (l *link) newMessage() (m *message) {
	r := &l.in
	m = messages.Get().(*message)
	r.messages++
	m.Envelope, m.link, m.number, m.wantsCTS = r.Envelope, l, r.messages, r.kind != eager
	if r.kind == rts {
		m.inPending.Key = keyOf(m.number)
		r.pending.Push(&m.inPending, m)
	}
	return m
}

func (m *message) Accept(t *progress.Transfer) {
	l := m.link
	m.receive = t
	h := numbered(cts, m.number)
	switch {
	case !m.wantsCTS || l.saidGoodbye:
	case m.inPending.Listed() && m.Len > 0: // the receive stays open, so somebody will poll
		l.enqueue(&h, nil)
		l.flushInBurst()
	default:
		l.control(h, nil)
	}
	switch {
	case m.whole:
		if err := m.unpack(m.buffered); err != nil {
			l.end(err)
		}
	case m.inPending.Listed() && m.Len == 0:
		m.complete()
	}
}

// next returns the part of the receive that a payload of so many bytes fills, and whether that has as many.
func (m *message) next(bytes int, all bool) (_ buffer.Buffer, fits bool) {
	into := m.receive.Buffer.Sub(m.filled, m.Len-m.filled)
	if !all {
		into = into.Sub(0, into.Fitting(min(bytes, threshold.LongChunk)))
	}
	return into, into.Bytes() == bytes
}

// beginPayload tells the reader where the data of its frame goes.
func (m *message) beginPayload() error {
	r := &m.link.in
	if r.kind == deferredEager {
		m.wantsCTS = false
		r.pending.Remove(&m.inPending)
	}
	if m.receive == nil {
		if r.kind == chunk {
			return errFlood
		}
		m.scratch = buffer.Borrow(r.payload)
		m.buffered = m.scratch.Bytes[:r.payload]
		r.into = m.buffered
		return nil
	}
	switch into, fits := m.next(r.payload, r.kind != chunk); {
	case !fits:
		return misfit(r.payload, m.Len)
	case into.Packed():
		r.into = into.Memory()
	default:
		r.scratch, r.staged = buffer.Borrow(r.payload), r.payload
		r.into = r.scratch.Bytes[:r.payload]
	}
	return nil
}

// endPayload reports whether m has kept the data, and so will return its credit.
func (m *message) endPayload() (kept bool, err error) {
	r := &m.link.in
	if m.scratch != nil {
		m.whole = true
		if m.receive != nil {
			err = m.unpack(m.buffered)
		}
		return true, err
	}
	switch {
	case r.scratch == nil:
		into, _ := m.next(r.payload, r.kind != chunk) // it fitted at the start of the frame
		m.filled += into.Len()
	case r.staged > 0:
		into, _ := m.next(r.staged, false)
		into.UnpackFrom(r.scratch.Bytes)
		m.filled += into.Len()
	}
	if m.filled == m.Len {
		m.complete()
	}
	return false, nil
}

func (m *message) unpack(data []byte) error {
	into, fits := m.next(len(data), true)
	if !fits {
		return misfit(len(data), m.Len)
	}
	into.UnpackFrom(data)
	m.complete()
	return nil
}

func (m *message) complete() {
	t := m.receive
	m.Discard()
	t.Complete()
}

func (m *message) Abandon() { m.Discard() }

// Discard has the reader skip what is still to come.
func (m *message) Discard() {
	l := m.link
	if l.in.message == m {
		l.in.message, l.in.into = nil, nil
	}
	l.in.pending.Remove(&m.inPending)
	if m.whole {
		l.release(len(m.buffered))
	}
	m.scratch.Return()
	m.link, m.receive, m.filled, m.scratch, m.buffered, m.whole = nil, nil, 0, nil, nil, false
	messages.Put(m)
}
