package wire

import (
	"maps"
	"slices"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/progress"
)

// A sending is a message or a control frame on its way out.
type sending struct {
	header
	transfer *progress.Transfer // nil for a control frame, and once withdrawn
	text     []byte             // of a control frame
	sent     int                // elements
	queued   bool
}

// A writer is the outgoing half of a link, guarded by its mu.
type writer struct {
	queue    []*sending          // the first is being written, if head or body is not empty
	awaiting map[uint32]*sending // not yet cleared
	spare    []*sending
	lastID   uint32

	credit int // bytes that this side may send unasked
	owed   int // bytes that the peer has yet to be credited with

	encoded    [headerBytes]byte
	head, body []byte
	scratch    *buffer.Scratch // behind body, unless that is the user's memory
	failed     bool
}

func (l *link) enqueue(s sending) {
	w := &l.out
	if len(w.spare) == 0 {
		w.spare = append(w.spare, new(sending))
	}
	fresh := w.spare[len(w.spare)-1]
	*fresh, w.spare = s, w.spare[:len(w.spare)-1]
	w.push(fresh)
	l.flush()
}

func (w *writer) push(s *sending) { s.queued, w.queue = true, append(w.queue, s) }

func (l *link) control(h header, text []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.ended {
		l.enqueue(sending{header: h, text: text})
	}
}

// send leaves a message to a peer that is gone incomplete; its waiter finds out why.
func (l *link) send(t *progress.Transfer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.ended {
		l.out.lastID++
		l.enqueue(sending{header: header{kind: eager, confirm: t.Confirm, id: l.out.lastID, box: t.To.Context, envelope: t.Envelope}, transfer: t})
	}
}

// flush writes as much as the stream takes. l.mu is held.
func (l *link) flush() (moved bool) {
	w := &l.out
	for len(w.queue) > 0 && l.stream != nil && !w.failed {
		if len(w.head)+len(w.body) == 0 {
			w.beginFrame(w.queue[0])
		}
		n, err := l.stream.Write(w.head, w.body)
		// The peer's last words may still be on their way, so only reading ends a link.
		w.failed, moved = err != nil, moved || n > 0
		ofHead := min(n, len(w.head))
		if w.head, w.body = w.head[ofHead:], w.body[n-ofHead:]; len(w.head)+len(w.body) > 0 {
			break
		}
		w.endFrame()
	}
	if backlog := len(w.queue) > 0 && !w.failed; backlog != l.backlog.Load() {
		l.backlog.Store(backlog)
	}
	return moved
}

func (w *writer) beginFrame(s *sending) {
	w.body = s.text
	if t := s.transfer; t != nil {
		switch bytes := t.Buffer.Bytes(); {
		case s.kind == chunk:
			n := min(t.Len-s.sent, max(1, chunkBytes/max(1, bytes/max(1, t.Len))))
			w.carry(t.Buffer.Sub(s.sent, n))
			s.sent += n
		case bytes <= chunkBytes && bytes+headerBytes <= w.credit:
			w.carry(t.Buffer)
			w.credit, s.sent = w.credit-bytes-headerBytes, t.Len
		default:
			s.kind = rts
		}
		if s.kind == rts || s.kind == eager && s.confirm {
			w.awaiting[s.id] = s
		}
	}
	s.payload, s.credit, w.owed = len(w.body), w.owed, 0
	s.encode(&w.encoded)
	w.head = w.encoded[:]
}

// carry makes data the frame's body: the user's own memory, if that is packed.
func (w *writer) carry(data buffer.Buffer) {
	if !data.Packed() {
		w.scratch = buffer.Borrow(data.Bytes())
		data = data.PackInto(w.scratch.Bytes)
	}
	w.body = data.Memory()
}

func (w *writer) endFrame() {
	s := w.queue[0]
	w.scratch.Return()
	w.queue, w.body, w.scratch, s.queued = slices.Delete(w.queue, 0, 1), nil, nil, false
	switch {
	case s.transfer != nil && w.awaiting[s.id] == s:
	case s.transfer != nil && s.sent < s.transfer.Len:
		s.kind = chunk
		w.push(s) // at the back, so that a long message holds nothing up
	default:
		w.retire(s)
	}
}

func (w *writer) retire(s *sending) {
	if s.transfer != nil {
		s.transfer.Complete()
	}
	*s = sending{}
	w.spare = append(w.spare, s)
}

// cleared handles the receiver's acceptance of a message.
func (l *link) clearToSend(id uint32) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := &l.out
	s := w.awaiting[id]
	delete(w.awaiting, id)
	switch {
	case s == nil || s.queued: // endFrame will see to it
	case s.kind == eager:
		w.retire(s)
	default:
		s.kind = chunk
		w.push(s)
		l.flush()
	}
}

func (l *link) withdraw(t *progress.Transfer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := &l.out
	maps.DeleteFunc(w.awaiting, func(_ uint32, s *sending) bool { return s.transfer == t })
	switch i := slices.IndexFunc(w.queue, func(s *sending) bool { return s.transfer == t }); {
	case i == 0 && len(w.head)+len(w.body) > 0: // other communicators need the frame to be whole
		w.queue[0].transfer, w.body = nil, slices.Clone(w.body)
	case i >= 0:
		w.queue = slices.Delete(w.queue, i, i+1)
	}
}
