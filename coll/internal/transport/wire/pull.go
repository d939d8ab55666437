package wire

import (
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/internal/threshold"
)

// A receiver that can read the sender's memory copies a long message once, where a ring
// copies it twice. The RTS is then an offer: it says where the data lies.
//
// The sender may take its buffer back at any time, and first clears the offer's ticket.
// The receiver reads the ticket after the data. If it is gone, or the read fails, the
// message goes on as after any RTS.

const (
	// bytesPerIdlePoll makes a sender wait for the receiver about as long as buffering would take.
	bytesPerIdlePoll = 2 << 10

	locationBytes = 24
)

// A Location is where an offered message lies in its sender.
type Location struct {
	Data, TicketAt uint64 // addresses
	Ticket         uint64 // never 0
}

func (at Location) encode(b []byte) []byte {
	return order.AppendUint64(order.AppendUint64(order.AppendUint64(b[:0], at.Data), at.TicketAt), at.Ticket)
}

func decodeLocation(b *[locationBytes]byte) Location {
	return Location{order.Uint64(b[0:]), order.Uint64(b[8:]), order.Uint64(b[16:])}
}

// A Ticket is random, so no other process has it, even with the PID of one that has died.
type Ticket struct{ atomic.Uint64 }

// Issue returns where data lies, for a Pull until Revoke.
func (t *Ticket) Issue(data buffer.Buffer) Location {
	t.Store(rand.Uint64() | 1)
	return Location{uint64(data.Place().Start), uint64(uintptr(unsafe.Pointer(t))), t.Load()}
}

// Revoke swaps, since on Arm later stores could pass a plain one.
func (t *Ticket) Revoke() {
	if t.Load() != 0 {
		t.Swap(0)
	}
}

// mayOffer leaves the ring to a sender with nothing else to do: its copy overlaps the receiver's.
func (l *link) mayOffer(t *progress.Transfer) bool {
	return l.puller != nil && t.Duplex && !l.out.offersRefused && t.Buffer.Bytes() >= threshold.Offered && t.Buffer.Packed() &&
		!(l.network.engine.Oversubscribed && t.Bufferable())
}

func (s *send) offer(h *header) {
	l, scratch := s.link, buffer.Borrow(locationBytes)
	h.kind = offer
	l.enqueue(h, s.ticket.Issue(s.transfer.Buffer).encode(scratch.Bytes)).scratch = scratch
	if l.out.awaiting.add(&s.entry, s); s.transfer.Bufferable() {
		l.network.offered.Push(&s.inQueue, s)
	}
}

// bufferOffered stops waiting for the receiver of the oldest offer, if that has at most so many bytes.
func (n *Network) bufferOffered(most int) bool {
	s := n.offered.First()
	if s == nil || s.transfer.Buffer.Bytes() > most {
		return false
	}
	s.inQueue.Remove()
	s.link.out.starved.Push(&s.inQueue, s)
	s.link.refund(0)
	return true
}

// hearPulled ignores news that has crossed the message's late data, or its withdrawal.
func (l *link) hearPulled(number uint64) {
	if s := l.out.awaiting.find(number); s != nil {
		s.stopAwaiting()
		s.queued = s.transfer.Len
		s.settle()
	}
}

// pullSoon leaves m to a poll. Pulling at once would keep the peer waiting for this rank's own offers.
func (m *message) pullSoon() {
	m.link.network.pulling.Push(&m.inPulling, m)
	m.link.network.engine.Attend()
}

// pull reads the next slice of an offered message, which has its receive.
func (m *message) pull() {
	l, t := m.link, m.receive
	done, into := t.Buffer.Sub(0, m.filled), t.Buffer.Sub(m.filled, m.Len-m.filled)
	into = into.Sub(0, into.Fitting(threshold.Slice))
	at := m.location
	at.Data += uint64(done.Bytes())
	m.inPulling.Remove()
	start := time.Now()
	if err := l.puller.Pull(into.Memory(), at); err != nil {
		h := numbered(cts, m.number)
		if m.filled = 0; !errors.Is(err, ErrWithdrawn) {
			h.Len = noMoreOffers
		}
		l.control(h, nil)
		return
	}
	t.Moved++
	l.tuner.pulled.add(start, into.Bytes())
	if m.filled += into.Len(); m.filled < m.Len {
		m.pullSoon()
		return
	}
	l.control(numbered(pulled, m.number), nil)
	m.complete()
}
