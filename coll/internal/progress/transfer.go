package progress

import (
	"slices"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/buffer"
)

// Special tags and peers. The user's tags are not negative.
const (
	Any           = -1
	CollectiveTag = -2
)

// An Envelope describes a message.
type Envelope struct {
	From  int // a rank
	Tag   int
	Hash  uint64 // of a collective's job, or else the structure of the element type
	Len   int    // elements
	Total int    // elements in the block that this is a segment of
}

// An Offer is a message that has reached its box, at least as far as its envelope.
type Offer interface {
	Header() *Envelope
	// Accept moves the data to a receive that fits, and then calls its Complete.
	Accept(*Transfer)
	// Abandon returns once the receive that was given to Accept is left alone.
	Abandon(*Transfer)
	// Discard says that nobody will receive the message.
	Discard()
}

// The states of a Transfer.
const (
	waiting = iota
	matched
	complete
	unfit // a receive has met a message that does not fit
)

// A Transfer is one send or receive.
type Transfer struct {
	Envelope // of a receive: what it expects
	Buffer   buffer.Buffer
	To       Address
	// Confirm keeps a send incomplete until its receiver has accepted the envelope.
	Confirm bool
	Got     Envelope

	box    *Context
	member int // the peer, or Any
	isSend bool
	state  atomic.Uint32
	offer  Offer // guarded by box.mu
}

// Complete ends a transfer, after which its owner may reuse it.
func (t *Transfer) Complete() { t.finish(complete) }

func (t *Transfer) finish(state uint32) {
	b := t.box
	if t.state.Store(state); b.asleep.Load() > 0 {
		b.wake()
	}
}

func (t *Transfer) wants(e *Envelope) bool {
	return (t.From == e.From || t.From == Any) && (t.Tag == e.Tag || t.Tag == Any && e.Tag >= 0)
}

// fit hands the receive t its message, or fails it. A send that is refused
// stays open until the receiver breaks the communicator.
func (t *Transfer) fit(o Offer) {
	t.Got = *o.Header()
	if t.Got.Hash != t.Hash || t.Got.Total != t.Total || t.Got.Len > t.Len || t.Tag == CollectiveTag && t.Got.Len != t.Len {
		o.Discard()
		t.finish(unfit)
		return
	}
	o.Accept(t)
}

func (t *Transfer) claim(o Offer) {
	t.offer = o
	t.state.Store(matched)
}

// Offer gives a box a message, and reports whether a receive was waiting for it.
// If none was, the box keeps it if keep is set.
func (e *Endpoint) Offer(box uint64, o Offer, keep bool) (taken bool) {
	b := e.find(box)
	if b == nil {
		o.Discard()
		return true
	}
	b.mu.Lock()
	i := slices.IndexFunc(b.receives, func(t *Transfer) bool { return t.wants(o.Header()) })
	switch {
	case b.closed:
		b.mu.Unlock()
		o.Discard()
	case i >= 0:
		t := b.receives[i]
		b.receives = slices.Delete(b.receives, i, i+1)
		t.claim(o)
		b.mu.Unlock()
		t.fit(o)
	default:
		if keep {
			b.offers = append(b.offers, o)
		}
		b.mu.Unlock()
		return false
	}
	return true
}

// retract takes back an offer, unless it has been matched.
func (e *Endpoint) retract(box uint64, o Offer) bool {
	b := e.find(box)
	if b == nil {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.Index(b.offers, o)
	if i >= 0 {
		b.offers = slices.Delete(b.offers, i, i+1)
	}
	return i >= 0
}

func (b *Context) receive(t *Transfer) {
	b.mu.Lock()
	i := slices.IndexFunc(b.offers, func(o Offer) bool { return t.wants(o.Header()) })
	if i < 0 {
		b.receives = append(b.receives, t)
		b.mu.Unlock()
		return
	}
	o := b.offers[i]
	b.offers = slices.Delete(b.offers, i, i+1)
	t.claim(o)
	b.mu.Unlock()
	t.fit(o)
}

// cancel returns once nobody will touch t or its buffer. It reports whether t had got nowhere.
func (t *Transfer) cancel() (untouched bool) {
	b := t.box
	if t.state.Load() >= complete {
		return false
	}
	if t.isSend {
		b.endpoint.Network.Withdraw(t)
		return false
	}
	b.mu.Lock()
	i, offer := slices.Index(b.receives, t), t.offer
	if i >= 0 {
		b.receives = slices.Delete(b.receives, i, i+1)
	}
	b.mu.Unlock()
	if i < 0 {
		offer.Abandon(t)
	}
	return i >= 0
}
