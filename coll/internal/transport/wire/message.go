package wire

import (
	"fmt"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/progress"
)

// A message is a peer's send, as the progress.Offer that this rank sees. It takes one of three ways:
// eager to a receive that was waiting; eager to a buffer, and offered when whole; or pendingRTS.
type message struct {
	link *link
	header
	arriving bool            // the reader is in the middle of its eager frame
	early    *buffer.Scratch // holds it until a receive comes
	receive  *progress.Transfer
	filled   int // elements
}

func (m *message) Header() *progress.Envelope { return &m.envelope }

func (m *message) Accept(t *progress.Transfer) {
	l := m.link
	l.mu.Lock()
	if m.receive = t; m.kind == rts {
		l.incoming[m.id] = m
	}
	if (m.kind == rts || m.confirm) && !l.ended {
		l.enqueue(sending{header: header{kind: cts, id: m.id}})
	}
	early := m.early
	l.mu.Unlock()
	if early == nil {
		return
	}
	room, err := m.next(m.payload)
	if err != nil {
		go l.shut(err) // this may be the reader itself
		return
	}
	room.UnpackFrom(early.Bytes)
	m.finish()
}

// next returns the part of the receive that a payload of so many bytes fills.
func (m *message) next(bytes int) (buffer.Buffer, error) {
	rest := m.receive.Buffer.Sub(m.filled, m.envelope.Len-m.filled)
	if m.kind == rts && bytes < rest.Bytes() {
		rest = rest.Sub(0, bytes/(rest.Bytes()/rest.Len()))
	}
	if rest.Bytes() != bytes || bytes > chunkBytes && rest.Len() > 1 {
		return rest, fmt.Errorf("it sent %d bytes that do not fit its message of %d elements", bytes, m.envelope.Len)
	}
	return rest, nil
}

// arrived handles the end of one of m's payloads.
func (m *message) arrived(r *reader) {
	switch m.arriving = false; {
	case m.early != nil:
		m.link.network.endpoint.Offer(m.box, m, true)
	case m.receive == nil:
		m.finish()
	default:
		room, _ := m.next(r.payload) // it passed at the start of the frame
		if r.scratch != nil {
			room.UnpackFrom(r.scratch.Bytes)
		}
		if m.filled += room.Len(); m.filled == m.envelope.Len {
			m.finish()
		}
	}
}

func (m *message) Discard() {
	if !m.arriving {
		m.finish()
	}
}

func (m *message) Abandon(t *progress.Transfer) {
	l := m.link
	l.reading.Lock()
	defer l.reading.Unlock()
	l.mu.Lock()
	current := m.receive == t // else it has finished, and m may be another message by now
	if current {
		m.receive = nil
	}
	l.mu.Unlock()
	switch {
	case !current:
	case l.in.message == m && (l.in.kind == eager || l.in.kind == chunk):
		l.in.into = nil // arrived will finish it
	default:
		m.finish()
	}
}

// finish completes the receive, if there is one, and gives the sender its credit back.
func (m *message) finish() {
	l := m.link
	l.mu.Lock()
	defer l.mu.Unlock()
	if m.receive != nil {
		m.receive.Complete()
	}
	if m.kind == rts {
		l.in.pendingRTS--
		if l.incoming[m.id] == m {
			delete(l.incoming, m.id)
		}
	} else {
		l.in.early -= m.payload + headerBytes
		if l.out.owed += m.payload + headerBytes; l.out.owed > l.network.window/2 && len(l.out.queue) == 0 && !l.ended {
			l.enqueue(sending{header: header{kind: credit}})
		}
	}
	m.early.Return()
	m.early, m.receive = nil, nil
	l.spare = append(l.spare, m)
}
