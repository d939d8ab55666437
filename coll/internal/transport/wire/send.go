package wire

import (
	"sync"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/list"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/table"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// Beyond fewFrames in the queue the stream is full, and trying it again is left to the next poll.
const fewFrames = 8

// A send is a message that is not complete, as its progress.Sink.
type send struct {
	link       *link
	transfer   *progress.Transfer
	number     uint64
	inAwaiting table.Node[send]
	queued     int             // elements
	writing    bool            // some of its data is in the queue,
	frame      uint64          // at this place
	inQueue    list.Link[send] // among the starved
}

// send leaves a message to a peer that is gone incomplete; the engine finds out why.
func (l *link) send(t *progress.Transfer) {
	w, bytes := &l.out, t.Buffer.Bytes()
	// Ranks that flood each other without waiting would otherwise never see their credit return.
	if t.Bufferable() && !l.credit.Covers(bytes) && l.looksForCredit() || len(w.queue)-w.first > fewFrames && !l.coalesces {
		l.readNow()
		l.flush()
	}
	s := l.newSend(t)
	if l.saidGoodbye {
		return
	}
	if l.owed > 0 {
		l.enqueueCredit()
	}
	w.messages++
	s.number = w.messages
	h := header{kind: eager, context: t.To.Context, Envelope: t.Envelope}
	switch {
	case bytes > threshold.Buffered || !l.credit.Covers(bytes):
		h.kind = rts
		l.enqueue(&h, nil)
		s.awaitCTS()
		if t.Bufferable() {
			w.starved.Push(&s.inQueue, s)
		}
	case t.Synchronous:
		h.kind = synchronous
		s.awaitCTS()
		fallthrough
	default:
		s.sendUnasked(&h)
	}
	if t.Deferrable && bytes <= threshold.Coalesced && l.inBurst() {
		l.flushLater()
		return
	}
	w.lastWrite = l.network.polls
	if len(w.queue)-w.first <= fewFrames {
		l.flush()
	} else {
		l.flushSoon()
	}
}

// looksForCredit spaces out the looks that cost system calls, once one has found none.
func (l *link) looksForCredit() bool {
	return !l.coalesces || l.out.starved.First() == nil || l.out.messages%mostGathered == 0
}

var sends = sync.Pool{New: func() any { return new(send) }}

func (l *link) newSend(t *progress.Transfer) *send {
	s := sends.Get().(*send)
	s.link, s.transfer, s.queued, t.Sink = l, t, 0, s
	return s
}

func (s *send) recycle() {
	s.link, s.transfer = nil, nil
	sends.Put(s)
}

func (s *send) awaitCTS() {
	s.inAwaiting.Key = keyOf(s.number)
	s.link.out.awaiting.Push(&s.inAwaiting, s)
}

func (s *send) awaitsCTS() bool { return s.inAwaiting.Listed() }

func (s *send) stopAwaiting() {
	s.inQueue.Remove()
	s.link.out.awaiting.Remove(&s.inAwaiting)
}

func (s *send) sendUnasked(h *header) {
	s.link.credit.Spend(s.transfer.Buffer.Bytes())
	s.link.receipts.add(s.transfer.Context, s.transfer.Tag)
	s.enqueue(h, s.transfer.Buffer)
}

// enqueue adds a frame of data, which stays in the user's memory if that is packed.
func (s *send) enqueue(h *header, data buffer.Buffer) {
	var scratch *buffer.Scratch
	if !data.Packed() {
		scratch = buffer.Borrow(data.Bytes())
		data = data.PackInto(scratch.Bytes)
	}
	f, w := s.link.enqueue(h, data.Memory()), &s.link.out
	f.scratch, f.send = scratch, s
	s.queued, s.writing, s.frame = s.queued+data.Len(), true, w.dropped+uint64(len(w.queue)-1)
}

// settle queues the next chunk, at the back so that a long message holds nothing up, or else completes s.
func (s *send) settle() {
	switch t := s.transfer; {
	case s.writing || s.awaitsCTS():
	case s.queued == t.Len:
		s.recycle()
		t.Complete()
	case !s.link.saidGoodbye:
		rest, h := t.Buffer.Sub(s.queued, t.Len-s.queued), numbered(chunk, s.number)
		s.enqueue(&h, s.link.nextChunk(rest))
	}
}

// nextChunk keeps a chunk of strided data short, so that its packed copy is written from the cache.
func (l *link) nextChunk(rest buffer.Buffer) buffer.Buffer {
	if l.coalesces && rest.Packed() {
		return rest.Sub(0, rest.Fitting(threshold.LongChunk))
	}
	return rest.Sub(0, rest.Fitting(chunkBytes))
}

func (s *send) Withdraw() {
	w := &s.link.out
	if s.writing {
		if b, ok := s.link.stream.(Borrower); ok {
			b.GiveBack()
		}
		w.queue[s.frame-w.dropped].detach()
	}
	s.stopAwaiting()
	s.recycle()
}

// clearToSend ignores a CTS that has crossed the message's late data, or its withdrawal.
func (l *link) clearToSend(number uint64) {
	if s := l.out.awaiting.Oldest(keyOf(number)); s != nil {
		s.stopAwaiting()
		s.settle()
		l.flushInBurst()
	}
}

// refund sends the messages that have waited for credit.
func (l *link) refund(amount int) {
	l.credit.Refund(amount)
	for s := l.out.starved.First(); s != nil && l.credit.Covers(s.transfer.Buffer.Bytes()) && !l.saidGoodbye; s = l.out.starved.First() {
		h := numbered(deferredEager, s.number)
		s.stopAwaiting()
		s.sendUnasked(&h)
	}
	l.flushSoon()
}
