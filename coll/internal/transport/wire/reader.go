package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/table"
)

const (
	// mostPending bounds the sends of one peer that wait for a CTS.
	mostPending = 1 << 20
	// readBytes and mostReads bound one turn of a link.
	readBytes, mostReads = 512 << 10, 256
)

var errFlood = errors.New("it sent more than this rank had agreed to buffer")

// A reader is the incoming half of a link.
type reader struct {
	partial []byte // a header that has come in pieces

	header                  // its kind is 0 between frames
	left    int             // bytes of the payload still to come
	into    []byte          // where they go; nil to skip them
	message *message        // that they are of
	scratch *buffer.Scratch // for a strided receive
	staged  int             // bytes of the payload that it will hold at the end
	text    []byte          // of a notice; it grows as it arrives

	messages, arrived uint64               // how many have begun; how many unasked frames have ended
	pending           table.Table[message] // those with data to come in later frames
	held, mostHeld    int                  // credit that the peer has spent
	reported          bool                 // the data being parsed has said how far the peer has come
}

// read takes in what has arrived. moved says that there was more than notices.
func (l *link) read() (moved, more bool) {
	r, engine := &l.in, l.network.engine
	more = true
	drained := engine.Drained()
	for reads, bytes := 0, 0; more && drained == engine.Drained() && reads < mostReads && bytes < readBytes; reads++ {
		if l.stream == nil {
			return moved, false
		}
		var data []byte
		var readErr error
		data, more, readErr = l.stream.Read(r.into)
		bytes += len(data)
		some, err := l.parse(data)
		moved = moved || some
		if r.reported && err == nil {
			r.reported = false
			moved = l.finishBorrowed() || moved
		}
		if err == nil {
			err = readErr
		}
		if err != nil {
			l.end(err)
		}
	}
	return moved, more
}

// readNow is read outside a poll.
func (l *link) readNow() {
	if _, more := l.read(); more && !slices.Contains(l.network.ready, l.rank) {
		l.network.ready = append(l.network.ready, l.rank)
	}
}

func (l *link) parse(data []byte) (moved bool, err error) {
	for r := &l.in; len(data) > 0 && !l.peerGone; {
		if r.kind == 0 {
			var encoded []byte
			encoded, data = r.takeHeader(data)
			if encoded == nil {
				continue
			}
			if err := r.decode(encoded); err != nil {
				return moved, err
			}
			if l.receiveWhole(data) {
				data, moved = data[r.payload:], true
				continue
			}
			if err := l.beginFrame(); err != nil {
				return moved, err
			}
		}
		some := data[:min(r.left, len(data))]
		switch {
		case r.kind == notice:
			r.text = append(r.text, some...)
		case r.scratch != nil && r.unpackPiece(some):
			moved = true
		default:
			r.into, moved = r.into[place(r.into, some):], true
		}
		data, r.left = data[len(some):], r.left-len(some)
		if r.message != nil && r.message.receive != nil {
			r.message.receive.Moved++
		}
		if r.left == 0 {
			if err := l.endFrame(); err != nil {
				return moved, err
			}
		}
	}
	return moved, nil
}

// unpackPiece moves whole elements of a payload straight to a strided receive. Once
// a piece has split an element, the rest of the payload gathers in the scratch.
func (r *reader) unpackPiece(piece []byte) bool {
	m := r.message
	if m == nil || r.staged != r.left {
		return false
	}
	into, whole := m.next(len(piece), false)
	if !whole {
		return false
	}
	into.UnpackFrom(piece)
	m.filled, r.staged = m.filled+into.Len(), r.staged-len(piece)
	r.into = r.into[:r.staged]
	return true
}

// place is copy, for data that may be in its place already.
func place(into, data []byte) int {
	n := min(len(into), len(data))
	if n > 0 && &into[0] != &data[0] {
		cache.Receive(into[:n], data[:n])
	}
	return n
}

// takeHeader returns nil if the header is not whole yet.
func (r *reader) takeHeader(data []byte) (encoded, rest []byte) {
	if n := headerLen(data); len(r.partial) == 0 && len(data) >= n {
		return data[:n], data[n:]
	}
	n := min(len(data), headerLen(r.partial)-len(r.partial))
	r.partial = append(r.partial, data[:n]...)
	if len(r.partial) == headerLen(r.partial) {
		encoded, r.partial = r.partial, r.partial[:0]
	}
	return encoded, data[n:]
}

// receiveWhole ends the frame whose header has been decoded, if it is eager, its payload
// is at the start of data, and its receive is posted. Such a message needs no record.
func (l *link) receiveWhole(data []byte) bool {
	r := &l.in
	if r.kind != eager || r.payload > len(data) || !l.network.engine.Receive(r.context, &r.Envelope, data[:r.payload]) {
		return false
	}
	r.kind = 0
	l.countReceived(r.payload)
	return true
}

// countReceived accounts for an eager message that has had no record.
func (l *link) countReceived(bytes int) {
	l.in.messages++
	l.in.arrived++
	l.returnCredit(bytes)
}

func (l *link) returnCredit(bytes int) {
	amount := l.credit.Release(bytes)
	if amount == 0 {
		return
	}
	// One batch may wait to share a write with a reply.
	l.owed += amount
	if l.coalesces && l.owed == amount {
		l.network.owing.Push(&l.inOwing, l)
		l.network.engine.Attend()
		return
	}
	l.enqueueCredit()
	l.flushSoon()
}

func (l *link) enqueueCredit() {
	h := numbered(credit, l.in.arrived)
	h.Len, l.owed = l.owed, 0
	l.inOwing.Remove()
	if !l.saidGoodbye {
		l.enqueue(&h, nil)
	}
}

func (l *link) hearCredit(h *header) {
	l.receipts.confirm(h.number())
	l.refund(h.Len)
}

// release follows the hold that beginFrame has put on an unasked frame.
func (l *link) release(bytes int) {
	l.in.held -= bytes + progress.Overhead
	l.returnCredit(bytes)
}

func (l *link) beginFrame() error {
	r := &l.in
	r.left = r.payload
	if r.kind.usesCredit() {
		r.held += r.payload + progress.Overhead
	}
	if r.held > r.mostHeld || r.pending.Keys() > mostPending {
		return errFlood
	}
	switch r.kind {
	case rts:
		l.network.engine.Deliver(r.context, &l.newMessage().Message)
		return nil
	case eager, synchronous:
		r.message = l.newMessage()
		l.network.engine.Deliver(r.context, &r.message.Message)
	case chunk, deferredEager:
		r.message = r.pending.Oldest(keyOf(r.number()))
	}
	if r.message == nil {
		return nil
	}
	return r.message.beginPayload()
}

func (l *link) endFrame() (err error) {
	r := &l.in
	if r.kind.usesCredit() {
		r.arrived++
	}
	m, kept := r.message, false
	r.message, r.into = nil, nil
	if m != nil {
		kept, err = m.endPayload()
	}
	if r.kind.usesCredit() && !kept {
		l.release(r.payload)
	}
	switch r.kind {
	case cts:
		l.clearToSend(r.number())
	case credit:
		l.hearCredit(&r.header)
	case wake:
		l.network.engine.Wake(r.context)
	case notice:
		var n failure.Notice
		if err := json.Unmarshal(r.text, &n); err != nil {
			return fmt.Errorf("a notice that is not one: %w", err)
		}
		n.From.Rank = l.rank
		r.reported = r.reported || n.Report != nil
		l.network.engine.Hear(&n)
	case goodbye:
		r.reported = true
		l.hearGoodbye(r.number())
	}
	r.scratch.Return()
	r.kind, r.scratch, r.text = 0, nil, nil
	return err
}
