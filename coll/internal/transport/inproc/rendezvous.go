package inproc

import (
	"sync"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/list"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/progress"
)

// bytesPerIdlePoll makes a sender wait for the receiver about as long as buffering would take.
const bytesPerIdlePoll = 32 << 10

type state uint8

const (
	offered  state = iota
	accepted       // the receiver copies from the sender's buffer
	buffered       // the sender has copied the data aside, and is complete
	dropped        // by either side
)

// A rendezvous is a send that both ranks have a hand in.
type rendezvous struct {
	mu      sync.Mutex // held while data is copied
	state   state
	data    buffer.Buffer
	scratch *buffer.Scratch // behind data, if it is buffered

	sender, receiver *Network

	// The receiver's:
	progress.Message
	receive   *progress.Transfer
	copied    int // elements
	inCopying list.Link[rendezvous]

	// The sender's:
	send    *progress.Transfer
	inQueue list.Link[rendezvous]
}

var rendezvousPool = sync.Pool{New: func() any {
	r := new(rendezvous)
	r.Source = r
	return r
}}

func (n *Network) sendRTS(p *peer, t *progress.Transfer) {
	r := rendezvousPool.Get().(*rendezvous)
	r.state, r.data, r.sender, r.receiver, r.Envelope, r.copied, r.send, t.Sink = offered, t.Buffer, n, p.Network, t.Envelope, 0, t, r
	// The receiver of a collective is about to come, and no schedule relies on buffering.
	if t.Bufferable() && t.Tag != match.CollectiveTag {
		if p.bufferable.Push(&r.inQueue, r); !p.listed {
			p.listed, n.awaiting = true, append(n.awaiting, p)
		}
	}
	s := p.claim()
	s.kind, s.context, s.rendezvous = rts, t.To.Context, r
	p.post(s)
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
		if r.mu.Lock(); r.state == offered {
			r.state, r.send, r.scratch = buffered, nil, buffer.Borrow(bytes)
			r.data = r.data.PackInto(r.scratch.Bytes)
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
	for p.credit.Refund(amount); p.bufferOldest(eagerBytes); {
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
	r.data, r.send, r.sender, r.receiver = buffer.Buffer{}, nil, nil, nil
	rendezvousPool.Put(r)
}

func (r *rendezvous) Withdraw() {
	r.inQueue.Remove()
	r.mu.Lock()
	r.state, r.data, r.send = dropped, buffer.Buffer{}, nil
	r.mu.Unlock()
}

func (r *rendezvous) Accept(t *progress.Transfer) {
	r.receive = t
	r.copySlice()
}

// copySlice copies some of the data, and queues the rest. The receive of a send
// that was withdrawn stays open until it learns that the sender has revoked.
func (r *rendezvous) copySlice() {
	t := r.receive
	r.inCopying.Remove()
	if r.mu.Lock(); r.state == dropped {
		r.mu.Unlock()
		return
	}
	if r.state == offered {
		r.state = accepted
	}
	n, state := r.data.Sub(r.copied, r.Len-r.copied).Fitting(progress.SliceBytes), r.state
	_ = buffer.CopyWith(cache.Overwrite, t.Buffer.Sub(r.copied, n), r.data.Sub(r.copied, n)) // both have been checked
	r.mu.Unlock()
	if r.copied, t.Moved = r.copied+n, t.Moved+1; r.copied < r.Len {
		r.receiver.copying.Push(&r.inCopying, r)
		return
	}
	if r.receive = nil; state == buffered {
		r.releaseBuffer()
	} else {
		sender := r.sender
		s := sender.claim()
		s.kind, s.rendezvous = done, r
		sender.post(s)
	}
	t.Complete()
}

func (r *rendezvous) releaseBuffer() {
	r.receiver.release(r.From, r.data.Bytes())
	r.scratch.Return()
	r.scratch = nil
	r.recycle()
}

func (r *rendezvous) Abandon() {
	r.receive = nil
	r.inCopying.Remove()
}

func (r *rendezvous) Discard() {
	r.mu.Lock()
	wasBuffered := r.state == buffered
	r.state = dropped
	if r.mu.Unlock(); wasBuffered {
		r.releaseBuffer()
	}
}
