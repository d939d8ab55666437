package wire

import (
	"slices"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/list"
	"github.com/allfold/allfold/coll/internal/table"
)

const (
	// One Write is offered up to so many frames.
	mostGathered = 64
	// A flush writes about so much before the link's incoming half gets a turn. On shared memory that
	// is less than a turn reads, or two ranks that exchange long messages would run out of fragments.
	flushBytes, coalescedFlushBytes = readBytes / 2, 1 << 20
	// mostKept frames are all that a flood leaves behind.
	mostKept = 256
)

// A frame is on its way out. Once queued it is written whole, since the peer counts frames.
type frame struct {
	encoded [wideHeaderBytes]byte
	head    int // bytes of that
	body    []byte
	scratch *buffer.Scratch // behind body, unless that is the user's memory
	send    *send           // whose data body is
}

// A writer is the outgoing half of a link.
type writer struct {
	queue   []frame // from first on
	first   int
	offset  int    // bytes of the first that are written
	dropped uint64 // frames before queue[0]
	scanned uint64 // frames that bufferQueued has seen
	written uint64 // bytes
	failed  bool

	messages  uint64
	awaiting  table.Table[send] // their CTS
	starved   list.List[send]   // those of them that lack only credit
	lastWrite uint64            // the poll after which a send last went out alone
}

// enqueue adds a frame. It is valid until the next one.
func (l *link) enqueue(h *header, body []byte) *frame {
	w := &l.out
	if len(w.queue) == cap(w.queue) && w.first > len(w.queue)/2 {
		w.queue, w.dropped, w.first = slices.Delete(w.queue, 0, w.first), w.dropped+uint64(w.first), 0
	}
	if len(w.queue) == cap(w.queue) {
		w.queue = slices.Grow(w.queue, len(w.queue)+1)
	}
	w.queue = w.queue[:len(w.queue)+1]
	f := &w.queue[len(w.queue)-1]
	h.payload = len(body)
	f.head, f.body = h.encode(f.encoded[:]), body
	return f
}

func (l *link) control(h header, text []byte) {
	if !l.saidGoodbye {
		l.enqueue(&h, text)
		l.flushSoon()
	}
}

// flushSoon follows an enqueue. If frames were waiting already, the stream is full or a poll is due.
func (l *link) flushSoon() {
	if !l.inWrites.Listed() {
		l.flush()
	}
}

// flushInBurst is flushSoon for frames that tend to come in bursts. The first leaves at once, since it may be the only one.
func (l *link) flushInBurst() {
	if l.inBurst() {
		l.flushLater()
		return
	}
	l.out.lastWrite = l.network.polls
	l.flushSoon()
}

func (l *link) inBurst() bool { return l.coalesces && l.out.lastWrite == l.network.polls }

// flushLater leaves the queue to the next poll.
func (l *link) flushLater() {
	if !l.inWrites.Listed() {
		l.network.writing.Push(&l.inWrites, l)
	}
	l.network.engine.Attend()
}

// flush writes what the stream takes.
func (l *link) flush() (moved bool) {
	w, n, frames, budget := &l.out, l.network, mostGathered, flushBytes
	if l.coalesces {
		budget = coalescedFlushBytes
	} else if l.inWrites.Listed() {
		frames = 1 // the stream is likely to be full still
	}
	for ; w.first < len(w.queue) && l.stream != nil && !w.failed && budget > 0; frames = min(4*frames, mostGathered) {
		parts, offered := w.gather(n.parts[:0], frames, budget)
		taken, err := l.stream.Write(parts)
		clear(parts)
		// The peer's last words may still be on their way, so only reading ends a link.
		n.parts, w.failed, moved, budget = parts, err != nil, moved || taken > 0, budget-taken
		l.advance(taken)
		if taken < offered {
			break
		}
	}
	empty := w.first == len(w.queue)
	if l.withholder != nil {
		l.withholder.Withhold(!empty)
	}
	switch {
	case l.peerGone && l.saidGoodbye && (empty || w.failed):
		l.end(ErrLeft)
	case empty:
		l.resetQueue()
	case l.stream != nil || !l.inWrites.Listed(): // attach follows up a connection, which can take many ticks
		l.flushLater()
	}
	return moved
}

// finishBorrowed completes a send that the peer may have received already. The news that
// the peer has since closed can come first, and the engine would then fail that send.
func (l *link) finishBorrowed() (moved bool) {
	b, ok := l.stream.(Borrower)
	if !ok {
		return false
	}
	b.GiveBack()
	return l.flush()
}

func (w *writer) gather(parts [][]byte, frames, budget int) (_ [][]byte, bytes int) {
	skip := w.offset
	for i := w.first; i < len(w.queue) && i < w.first+frames && bytes < budget; i++ {
		f := &w.queue[i]
		if skip < f.head {
			parts = append(parts, f.encoded[skip:f.head])
		}
		if len(f.body) > 0 {
			parts = append(parts, f.body[max(0, skip-f.head):])
		}
		bytes, skip = bytes+f.head+len(f.body)-skip, 0
	}
	return parts, bytes
}

// advance accounts for bytes that were written.
func (l *link) advance(bytes int) {
	w := &l.out
	w.written += uint64(bytes)
	for w.offset += bytes; w.first < len(w.queue); {
		f := &w.queue[w.first]
		if w.offset < f.head+len(f.body) {
			return
		}
		w.offset -= f.head + len(f.body)
		w.first++
		if s := f.release(); s != nil {
			s.settle()
		}
	}
}

// release empties f, and returns its send, if it has one.
func (f *frame) release() *send {
	s := f.send
	f.scratch.Return()
	f.body, f.scratch, f.send = nil, nil, nil
	if s != nil {
		s.writing = false
	}
	return s
}

// detach makes f independent of its send.
func (f *frame) detach() {
	if f.scratch == nil && len(f.body) > 0 {
		f.scratch = buffer.Borrow(len(f.body))
		f.body = f.scratch.Bytes[:copy(f.scratch.Bytes, f.body)]
	}
	f.send.writing, f.send = false, nil
}

// bufferQueued completes the sends that wait only for the stream, by copying their data. Their credit bounds that.
func (l *link) bufferQueued() (some bool) {
	w := &l.out
	if b, ok := l.stream.(Borrower); ok && b.Borrowing() {
		return false
	}
	for w.scanned = max(w.scanned, w.dropped+uint64(w.first)); w.scanned < w.dropped+uint64(len(w.queue)); w.scanned++ {
		f := &w.queue[w.scanned-w.dropped]
		if s := f.send; s != nil && kind(f.encoded[0]).usesCredit() && !s.awaitsCTS() && !l.peerGone {
			f.detach()
			s.settle()
			some = true
		}
	}
	return some
}

func (l *link) resetQueue() {
	w := &l.out
	w.dropped += uint64(len(w.queue))
	if cap(w.queue) > mostKept {
		w.queue = nil
	}
	w.queue, w.first, w.offset = w.queue[:0], 0, 0
	l.inWrites.Remove()
}

func (l *link) dropQueue() {
	for i := range l.out.queue {
		l.out.queue[i].release()
	}
	l.resetQueue()
}
