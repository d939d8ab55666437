package inproc

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/threshold"
)

const (
	// line keeps apart what different cores write. CPUs fetch 64-byte lines in pairs.
	line      = 128
	ringCells = 64
)

type kind uint8

const (
	eager  kind = iota // a message with its data, inline or in scratch
	rts                // a message whose data the sender keeps
	cts                // the receiver has begun to copy, and the sender may help
	done               // the data of an rts has been copied
	credit             // total bytes of it
	wake               // for the collective of a context
	notice
)

// A packet is a cell of an inbox: one cache line of header, and one of data.
type packet struct {
	turn       atomic.Uint32 // one more than its place in the ring's sequence, once it is whole
	kind       kind
	bytes      uint16
	from, len  int32
	context    uint64
	hash       uint64
	tag, total int
	scratch    *buffer.Scratch
	rendezvous *rendezvous
	inline     [threshold.InboxInline]byte
}

// A queued packet is one that the ring had no place for, or a notice.
type queued struct {
	packet
	notice *failure.Notice
}

// An inbox takes packets from any rank, and keeps each one's in order. They go to a
// ring, which needs no lock, and to a queue from when that is full until it is read.
type inbox struct {
	ring       []packet // empty if the ranks are oversubscribed: then nobody spins on it
	armed      atomic.Bool
	overflowed atomic.Bool
	_          [line]byte

	tail  atomic.Uint32
	limit atomic.Uint32 // tail may get this far, by the last look at freed
	mu    sync.Mutex
	queue []queued
	_     [line]byte

	freed atomic.Uint32 // head, now and then
	_     [line]byte

	// The reader's:
	head       uint32
	prefetched uint32   // up to this place in the ring
	taken      []queued // the queue as it was,
	next       int      // how much of that has been read,
	barrier    uint32   // and the place in the ring where it belongs
}

func (b *inbox) cell(count uint32) *packet { return &b.ring[cache.CellIndex(count, ringCells)] }

// A slot is a packet that a sender is filling in.
type slot struct {
	*packet
	turn   uint32
	inRing bool
}

// prepare starts fetching the packet for a message of so many bytes and, in a burst, that for a later one.
func (b *inbox) prepare(bytes int, burst bool) {
	if len(b.ring) == 0 {
		return
	}
	at := b.tail.Load()
	if bytes > threshold.InboxInline {
		bytes = 0
	}
	cache.WillFill(b.cell(at), line-threshold.InboxInline+bytes)
	if burst {
		cache.WillFill(b.cell(at+cache.CellsAhead), line-threshold.InboxInline+bytes)
	}
}

// claim returns a slot. publish must follow.
func (b *inbox) claim() slot {
	for len(b.ring) > 0 && !b.overflowed.Load() {
		tail := b.tail.Load()
		if int32(b.limit.Load()-tail) <= 0 {
			limit := b.freed.Load() + ringCells
			b.limit.Store(limit)
			if int32(limit-tail) <= 0 {
				break
			}
		}
		if b.tail.CompareAndSwap(tail, tail+1) {
			return slot{b.cell(tail), tail + 1, true}
		}
	}
	return b.enqueue(nil)
}

func (b *inbox) enqueue(n *failure.Notice) slot {
	b.mu.Lock()
	if len(b.queue) == cap(b.queue) { // append's small steps would copy a flood five times
		b.queue = slices.Grow(b.queue, len(b.queue)+1)
	}
	b.queue = append(b.queue, queued{notice: n})
	return slot{packet: &b.queue[len(b.queue)-1].packet}
}

// publish reports whether the reader has asked for a kick.
func (b *inbox) publish(s slot) (kick bool) {
	if s.inRing {
		s.packet.turn.Store(s.turn)
	} else {
		b.overflowed.Store(true)
		b.mu.Unlock()
	}
	return b.armed.Load() && b.armed.Swap(false)
}

func (b *inbox) ringHasNext() bool {
	return len(b.ring) > 0 && b.cell(b.head).turn.Load() == b.head+1
}

// ready reports whether there may be something to read.
func (b *inbox) ready() bool { return b.ringHasNext() || len(b.taken) > 0 || b.overflowed.Load() }

// read returns the next packet, or nil. It is valid until the next read.
func (b *inbox) read() (*packet, *failure.Notice) {
	if len(b.taken) > 0 && b.next == len(b.taken) {
		const mostKept = 256
		clear(b.taken)
		if cap(b.taken) > mostKept {
			b.taken = nil
		}
		b.taken, b.next = b.taken[:0], 0
	}
	if len(b.taken) == 0 && b.overflowed.Load() {
		b.mu.Lock()
		b.taken, b.queue, b.barrier = b.queue, b.taken, b.tail.Load()
		b.overflowed.Store(false)
		b.mu.Unlock()
	}
	if len(b.taken) > 0 && b.head == b.barrier {
		b.next++
		return &b.taken[b.next-1].packet, b.taken[b.next-1].notice
	}
	if !b.ringHasNext() {
		return nil, nil
	}
	if int32(b.head-b.prefetched) >= 0 {
		b.prefetch()
	}
	b.skip()
	return b.cell(b.head - 1), nil
}

// prefetch starts fetching the packets of a burst together, with their data.
func (b *inbox) prefetch() {
	at := b.head
	for ; at-b.head < cache.BurstFrames && b.cell(at).turn.Load() == at+1; at++ {
		if p := b.cell(at); p.kind == eager && p.bytes > 0 {
			cache.WillRead(p.data()[:min(p.bytes, cache.BurstBytes)])
		}
	}
	b.prefetched = at
}

// peek returns the next packet if that is in the ring within so many polls.
func (b *inbox) peek(polls int) *packet {
	if len(b.ring) == 0 || len(b.taken) > 0 {
		return nil
	}
	for next, turn := b.cell(b.head), b.head+1; polls > 0; polls-- {
		if polls%cache.PollsPerHint == 0 {
			cache.WillRead(next.inline[:1])
		}
		if next.turn.Load() == turn {
			return next
		}
	}
	return nil
}

// skip passes the ring's next packet, which stays valid until the one after it.
func (b *inbox) skip() {
	if b.head%(ringCells/4) == 0 {
		b.freed.Store(b.head)
	}
	b.head++
}
