package shm

import (
	"io"
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/transport/wire"
)

const (
	line = 128
	// A rank's incoming rings share inboundBytes, within these bounds for each.
	inboundBytes, leastRing, mostRing = 1 << 20, 4 << 10, 256 << 10
)

// A doorbell wakes a process's sentinel.
type doorbell struct {
	rings     atomic.Uint32
	listening atomic.Uint32
	_         [line - 8]byte
}

func (d *doorbell) ring() {
	d.rings.Add(1)
	futexWake(&d.rings)
}

// A gauge counts the bytes that have entered and left a ring. Each count has one
// writer, so a process that dies can hold up nobody but its own peer.
type gauge struct {
	written atomic.Uint64
	closed  atomic.Uint32 // by the writer
	_       [line - 12]byte
	read    atomic.Uint64
	_       [line - 8]byte
}

func ringBytes(localRanks int) int {
	return min(mostRing, max(leastRing, inboundBytes>>bits.Len(uint(localRanks-1))))
}

// TransportBytes returns the size of the segment for so many processes.
func TransportBytes(localRanks int) int {
	return localRanks*line + localRanks*localRanks*(2*line+ringBytes(localRanks))
}

// A Transport has a ring for each direction between any two processes of a host.
type Transport struct {
	segment *Segment
	me      int
	bells   []doorbell
	gauges  []gauge
	rings   []byte
	streams map[int]*stream // by rank
}

// NewTransport takes a localRank in a segment of TransportBytes(localRanks), which it then owns.
func NewTransport(segment *Segment, localRank, localRanks int) (*Transport, error) {
	if err := segment.occupy(localRank); err != nil {
		segment.Close()
		return nil, err
	}
	t := &Transport{segment: segment, me: localRank, streams: map[int]*stream{}}
	t.bells, t.rings = buffer.Carve[doorbell](segment.Memory, localRanks)
	t.gauges, t.rings = buffer.Carve[gauge](t.rings, localRanks*localRanks)
	return t, nil
}

// Add makes known, before Start, a rank that has taken its localRank.
func (t *Transport) Add(rank, localRank int) {
	localRanks := len(t.bells)
	between := func(from, to int) ring {
		i, size := from*localRanks+to, ringBytes(localRanks)
		return ring{&t.gauges[i], t.rings[i*size:][:size]}
	}
	t.streams[rank] = &stream{localRank: localRank, in: between(localRank, t.me), out: between(t.me, localRank), bell: &t.bells[localRank]}
}

// Reaches reports whether a rank was added. t may be nil.
func (t *Transport) Reaches(rank int) bool { return t != nil && t.streams[rank] != nil }

// Wake makes the waiters of a rank look again.
func (t *Transport) Wake(rank int) { t.streams[rank].bell.ring() }

func (t *Transport) Start(host wire.Host) {
	for rank, s := range t.streams {
		host.Attach(rank, s)
	}
}

func (*Transport) Connect(int)    {}
func (t *Transport) Interrupt()   { t.bells[t.me].ring() }
func (t *Transport) Close() error { return t.segment.Close() }

func (t *Transport) Watch(look func(), atMost time.Duration) {
	bell := &t.bells[t.me]
	rung := bell.rings.Load()
	bell.listening.Store(1)
	look()
	futexWait(&bell.rings, rung, atMost)
	bell.listening.Store(0)
}

func (t *Transport) Check() {
	for _, s := range t.streams {
		if !s.dead.Load() && !t.segment.occupied(s.localRank) {
			s.dead.Store(true)
		}
	}
}

type ring struct {
	*gauge
	bytes []byte
}

// from returns the ring's bytes from a count on, as far as they go without wrapping.
func (r ring) from(count uint64) []byte { return r.bytes[count&uint64(len(r.bytes)-1):] }

type stream struct {
	localRank int
	in, out   ring
	bell      *doorbell
	dead      atomic.Bool
}

func (s *stream) notify() {
	if s.bell.listening.Load() != 0 {
		s.bell.ring()
	}
}

func (s *stream) Read(p []byte) (int, error) {
	over := s.dead.Load() || s.in.closed.Load() != 0
	at := s.in.read.Load()
	p = p[:min(uint64(len(p)), uint64(len(s.in.bytes)), s.in.written.Load()-at)]
	if len(p) == 0 {
		if over {
			return 0, io.EOF
		}
		return 0, nil
	}
	copy(p[copy(p, s.in.from(at)):], s.in.bytes)
	s.in.read.Store(at + uint64(len(p)))
	s.notify()
	return len(p), nil
}

func (s *stream) Write(head, body []byte) (n int, err error) {
	at := s.out.written.Load()
	// A quarter at a time lets the reader copy out while this side copies in.
	room := min(len(s.out.bytes)/4, len(s.out.bytes)-int(at-s.out.read.Load()))
	for _, p := range [...][]byte{head, body} {
		p = p[:min(len(p), room-n)]
		copy(s.out.bytes, p[copy(s.out.from(at+uint64(n)), p):])
		n += len(p)
	}
	if n > 0 {
		s.out.written.Store(at + uint64(n))
		s.notify()
	}
	return n, nil
}

func (s *stream) Close() {
	s.out.closed.Store(1)
	s.notify()
}
