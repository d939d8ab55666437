package inproc

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/list"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// bytesPerIdlePoll makes a sender wait for the receiver about as long as buffering would take.
const bytesPerIdlePoll = 32 << 10

// A rendezvous is a send that both ranks have a hand in.
type rendezvous struct {
	// The lock settles whether it is accepted, buffered or dropped. Copying needs none.
	mu       sync.Mutex
	accepted bool
	dropped  atomic.Bool // by either side
	// Counts of pieces. Whoever lowers unclaimed from above 0 may use both buffers until it lowers unfinished.
	unclaimed, unfinished atomic.Int64
	front, back           int // the pieces between them are left, and each rank moves its own end
	piece                 int // its elements

	dst, src buffer.Buffer
	scratch  *buffer.Scratch // behind src, if the sender has buffered it and is complete

	sender, receiver *Network

	// The receiver's:
	progress.Message
	receive   *progress.Transfer
	inCopying list.Link[rendezvous]

	// The sender's:
	send    *progress.Transfer
	inQueue list.Link[rendezvous] // bufferable or helping
}

// rendezvousBytes is about the size of one. A rank fetches its lines together, since the other has just written most.
const rendezvousBytes = 3 * line

var rendezvousPool = sync.Pool{New: func() any {
	r := new(rendezvous)
	r.Source = r
	return r
}}

func (n *Network) sendRTS(p *peer, t *progress.Transfer) {
	r := rendezvousPool.Get().(*rendezvous)
	cache.WillFill(r, rendezvousBytes)
	p.prepare(0, false)
	r.accepted, r.sender, r.receiver = false, n, p.Network
	r.src, r.Envelope, r.send, t.Sink = t.Buffer, t.Envelope, t, r
	// The receiver of a collective is about to come, and no schedule relies on buffering.
	if t.Bufferable() && !match.IsCollective(t.Tag) {
		p.bufferable.Push(&r.inQueue, r)
		if !p.listed {
			p.listed, n.awaiting = true, append(n.awaiting, p)
		}
	}
	s := p.claim()
	s.kind, s.context, s.rendezvous = rts, t.To.Context, r
	n.post(p.Network, s)
}

// bufferOne completes a send of at most so many bytes that is still unmatched, if credit allows.
func (n *Network) bufferOne(most int) bool {
	for i := len(n.awaiting) - 1; i >= 0; i-- {
		p := n.awaiting[i]
		if p.bufferOldest(most) {
			return true
		}
		// Without credit it is listed again by refund.
		if r := p.bufferable.First(); r == nil || !p.credit.Covers(r.send.Buffer.Bytes()) {
			last := len(n.awaiting) - 1
			p.listed, n.awaiting[i], n.awaiting = false, n.awaiting[last], n.awaiting[:last]
		}
	}
	return false
}

func (p *peer) bufferOldest(most int) bool {
	for r := p.bufferable.First(); r != nil; r = p.bufferable.First() {
		t, bytes := r.send, r.send.Buffer.Bytes()
		if bytes > most || !p.credit.Covers(bytes) {
			break
		}
		r.inQueue.Remove()
		r.mu.Lock()
		if !r.accepted && !r.dropped.Load() {
			r.send, r.scratch = nil, buffer.Borrow(bytes)
			r.src = r.src.PackInto(r.scratch.Bytes)
			r.mu.Unlock()
			p.credit.Spend(bytes)
			t.Complete()
			return true
		}
		r.mu.Unlock()
	}
	return false
}

func (n *Network) refund(p *peer, amount int) {
	p.credit.Refund(amount)
	for p.bufferOldest(threshold.GoroutineEager) {
	}
	if !p.listed && p.bufferable.First() != nil {
		p.listed, n.awaiting = true, append(n.awaiting, p)
	}
}

// complete is the sender's answer to done.
func (r *rendezvous) complete() {
	if t := r.send; t != nil {
		r.inQueue.Remove()
		r.recycle()
		t.Complete()
	}
}

func (r *rendezvous) recycle() {
	r.dst, r.src, r.send, r.sender, r.receiver = buffer.Buffer{}, buffer.Buffer{}, nil, nil, nil
	if !r.dropped.Load() {
		rendezvousPool.Put(r)
	}
}

func (r *rendezvous) Withdraw() {
	r.inQueue.Remove()
	r.send = nil
	r.drop()
}

// drop returns once nobody touches either buffer. It reports whether the data had been buffered.
func (r *rendezvous) drop() (wasBuffered bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wasBuffered = r.scratch != nil
	r.dropped.Store(true)
	r.unfinished.Add(-max(r.unclaimed.Swap(0), 0))
	for r.unfinished.Load() > 0 {
		runtime.Gosched()
	}
	r.dst = buffer.Buffer{}
	if !wasBuffered {
		r.src = buffer.Buffer{}
	}
	return wasBuffered
}

// Accept leaves the receive of a withdrawn send open, until it learns that the sender has revoked.
func (r *rendezvous) Accept(t *progress.Transfer) {
	r.receive = t
	r.mu.Lock()
	if r.dropped.Load() {
		r.mu.Unlock()
		return
	}
	bytes, sender := r.src.Bytes(), r.sender
	shared := bytes >= 2*threshold.LeastRendezvousPiece && r.scratch == nil && len(sender.ring) > 0 && !sender.armed.Load()
	pieceBytes := threshold.Slice
	if shared {
		sender.prepare(0, false)
		pieceBytes = min(max(threshold.LeastRendezvousPiece, (bytes+1)/2), threshold.MostRendezvousPiece)
	}
	r.accepted, r.dst, r.piece = true, t.Buffer, r.src.Fitting(pieceBytes)
	r.front, r.back = 0, 0
	if r.Len > 0 {
		r.back = (r.Len-1)/r.piece + 1
	}
	r.unclaimed.Store(int64(r.back))
	r.unfinished.Store(int64(r.back))
	r.mu.Unlock()
	if shared {
		s := sender.claim()
		s.kind, s.rendezvous = cts, r
		r.receiver.post(sender, s)
	}
	r.receivePiece()
}

// copyPiece copies the next piece, if one is left, from the end that is a rank's own.
// A buffer that travels back and forth thus stays in the same caches.
func (r *rendezvous) copyPiece(fromFront bool) (more bool) {
	if r.unclaimed.Load() <= 0 {
		return false
	}
	left := r.unclaimed.Add(-1)
	if left < 0 {
		return false
	}
	var at int
	if fromFront {
		at = r.front * r.piece
		r.front++
	} else {
		r.back--
		at = r.back * r.piece
	}
	n := min(r.piece, r.Len-at)
	_ = buffer.CopyWith(cache.Overwrite, r.dst.Sub(at, n), r.src.Sub(at, n)) // both have been checked
	r.unfinished.Add(-1)
	return left > 0
}

// receivePiece is the receiver's turn.
func (r *rendezvous) receivePiece() {
	t, n := r.receive, r.receiver
	r.inCopying.Remove()
	r.copyPiece(n.engine.Rank <= r.From)
	finished := r.unfinished.Load() == 0 // before dropped is read, since drop lowers it too
	t.Moved++
	switch {
	case r.dropped.Load():
		return
	case !finished:
		n.copying.Push(&r.inCopying, r)
		return
	}
	r.receive = nil
	if r.scratch != nil {
		r.releaseBuffer()
	} else {
		sender := r.sender
		s := sender.claim()
		s.kind, s.rendezvous = done, r
		n.post(sender, s)
	}
	t.Complete()
}

// help is the sender's answer to cts.
func (r *rendezvous) help(n *Network) {
	if r.send != nil {
		r.inQueue.Remove()
		n.helping.Push(&r.inQueue, r)
	}
}

// sendPiece is the sender's turn.
func (r *rendezvous) sendPiece() {
	if !r.copyPiece(r.From < r.receiver.engine.Rank) {
		r.inQueue.Remove()
	}
}

func (r *rendezvous) releaseBuffer() {
	r.receiver.release(r.From, r.src.Bytes())
	r.scratch.Return()
	r.scratch = nil
	r.recycle()
}

func (r *rendezvous) Abandon() {
	r.receive = nil
	r.inCopying.Remove()
	r.Discard()
}

func (r *rendezvous) Discard() {
	if r.drop() {
		r.releaseBuffer()
	}
}
