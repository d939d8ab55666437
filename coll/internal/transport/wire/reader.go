package wire

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/progress"
)

const (
	// inboxBytes lets one read bring a header and a short payload.
	inboxBytes = 4 << 10
	// mostAnnounced bounds the sends that one peer may have waiting.
	mostAnnounced = 1 << 20
)

// A reader is the incoming half of a link, guarded by its reading.
type reader struct {
	inbox    []byte
	unparsed []byte // a part of inbox

	header
	left    int      // bytes of the payload still to come
	into    []byte   // where they go; nil to skip them
	message *message // that they are of
	scratch *buffer.Scratch
	text    []byte // of a notice; it grows as it arrives

	early, pendingRTS int // what the peer has sent that is not yet received; guarded by the link's mu
}

// read takes in what has arrived, up to the end of a message. l.reading is held.
func (l *link) read() (moved bool) {
	for more := true; more && l.stream != nil; {
		r, n, err := &l.in, 0, error(nil)
		if r.inbox == nil {
			r.inbox = make([]byte, inboxBytes)
		}
		if len(r.into) >= inboxBytes && len(r.unparsed) == 0 {
			n, err = l.stream.Read(r.into)
			r.into, r.left = r.into[n:], r.left-n
		} else {
			kept := copy(r.inbox, r.unparsed)
			n, err = l.stream.Read(r.inbox[kept:])
			r.unparsed = r.inbox[:kept+n]
		}
		if n > 0 {
			moved, err = true, l.parse()
		}
		if err != nil {
			l.end(err)
		}
		more = n > 0 && r.kind != 0
	}
	return moved
}

func (l *link) parse() error {
	for r := &l.in; l.stream != nil; {
		if r.kind == 0 {
			if len(r.unparsed) < headerBytes {
				return nil
			}
			if err := r.decode(r.unparsed); err != nil {
				return err
			}
			r.unparsed, r.left, r.envelope.From = r.unparsed[headerBytes:], r.payload, l.rank
			if err := l.beginFrame(); err != nil {
				return err
			}
		}
		some := r.unparsed[:min(r.left, len(r.unparsed))]
		if r.kind == notice {
			r.text = append(r.text, some...)
		}
		r.into, r.unparsed, r.left = r.into[copy(r.into, some):], r.unparsed[len(some):], r.left-len(some)
		if r.left > 0 {
			return nil
		}
		if err := l.endFrame(); err != nil {
			return err
		}
		r.scratch.Return()
		r.kind, r.into, r.message, r.scratch, r.text = 0, nil, nil, nil, nil
	}
	return nil
}

func (l *link) beginFrame() error {
	r := &l.in
	m, err := l.account()
	if r.message = m; err != nil || m == nil {
		return err
	}
	switch endpoint := l.network.endpoint; {
	case r.kind == rts:
		endpoint.Offer(r.box, m, true)
		return nil
	case r.kind == eager && !endpoint.Offer(r.box, m, false):
		m.early = buffer.Borrow(r.payload)
		r.into = m.early.Bytes[:r.payload]
		return nil
	case m.receive == nil: // it is discarded
		return nil
	}
	room, err := m.next(r.payload)
	switch {
	case err != nil:
	case room.Packed():
		r.into = room.Memory()
	default:
		r.scratch = buffer.Borrow(r.payload)
		r.into = r.scratch.Bytes[:r.payload]
	}
	return err
}

// account holds a frame to the limits, and returns the message that it is about.
func (l *link) account() (m *message, err error) {
	r := &l.in
	l.mu.Lock()
	defer l.mu.Unlock()
	l.out.credit += r.credit
	switch r.kind {
	case chunk:
		return l.incoming[r.id], nil
	case eager:
		r.early += r.payload + headerBytes
	case rts:
		r.pendingRTS++
	default:
		return nil, nil
	}
	if r.early > l.network.window || r.pendingRTS > mostAnnounced {
		return nil, errors.New("it sent more than this rank had agreed to buffer")
	}
	if len(l.spare) == 0 {
		l.spare = append(l.spare, &message{link: l})
	}
	m, l.spare = l.spare[len(l.spare)-1], l.spare[:len(l.spare)-1]
	m.header, m.arriving, m.filled = r.header, r.kind == eager, 0
	return m, nil
}

func (l *link) endFrame() error {
	switch r, m := &l.in, l.in.message; r.kind {
	case eager, chunk:
		if m != nil {
			m.arrived(r)
		}
	case cts:
		l.clearToSend(r.id)
	case notice:
		var n progress.Notice
		if err := json.Unmarshal(r.text, &n); err != nil {
			return fmt.Errorf("a notice that is not one: %w", err)
		}
		n.From.Rank = l.rank
		l.network.endpoint.Hear(&n)
	case goodbye:
		l.end(nil)
	}
	return nil
}
