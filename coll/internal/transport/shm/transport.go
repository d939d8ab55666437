package shm

import (
	"errors"
	"io"
	"math/bits"
	"os"
	"sync"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/transport/wire"
)

// Every sweepInterval polls, a process that polls more than fewStreams stops polling the idle ones.
const sweepInterval, fewStreams = 1024, 4

// A peer that is checked so often is worth a descriptor and a goroutine.
const checksBeforeWatch = 2

// A mailbox is how a process's attention is drawn. Its words rarely change, so reading them costs little.
type mailbox struct {
	*mailboxState
	pending []atomic.Uint64 // a bit for each local rank whose stream it polls
}

type mailboxState struct {
	armed   atomic.Uint32 // whoever clears it rings the doorbell
	left    atomic.Uint32
	address doorbellAddress
}

// A doorbellAddress is a pipe that a sleeping process reads. The inode shows that the PID is still that process's.
type doorbellAddress struct{ pid, fd, inode uint64 }

func mailboxBytes(localRanks int) int { return (2 + localRanks/(8*line)) * line }

// A segment has the mailboxes, the channels and the fragments, in that order.

// Bytes returns the size of the segment.
func (s Shape) Bytes() int { return s.fragmentsAt(s.Ranks, 0) }

func (s Shape) fragmentsAt(higher, lower int) int {
	return s.channelAt(s.Ranks, 0) + (higher*(higher-1)/2+lower)*s.pairBytes()
}

func (s Shape) channelAt(from, to int) int {
	return wholePages(s.Ranks*mailboxBytes(s.Ranks)) + (from*s.Ranks+to)*s.channelBytes()
}

// A Transport has a channel for each direction between any two processes of a host.
type Transport struct {
	segment *Segment
	shape   Shape
	me      int
	mailbox
	streams map[int]*stream // by rank
	polled  []*stream       // by local rank; nil once closed
	stalled map[*stream]bool
	ended   []int // ranks that Check has found gone
	polls   uint

	host       wire.Host
	someExited atomic.Bool // some stream has, since Ready last looked
	pipe       [2]*os.File
	listener   sync.WaitGroup
}

// NewTransport takes a place in a segment of that shape, which it then owns.
func NewTransport(segment *Segment, localRank int, shape Shape) (_ *Transport, err error) {
	t := &Transport{segment: segment, shape: shape, me: localRank, streams: map[int]*stream{}, polled: make([]*stream, shape.Ranks), stalled: map[*stream]bool{}}
	t.mailbox = t.mailboxOf(localRank)
	err = segment.occupy(localRank)
	if err == nil {
		t.pipe[0], t.pipe[1], err = os.Pipe()
	}
	if err == nil {
		t.address, err = addressOf(t.pipe[1])
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Transport) mailboxOf(localRank int) mailbox {
	memory := t.segment.Memory[localRank*mailboxBytes(len(t.polled)):]
	state, _ := buffer.Carve[mailboxState](memory, 1)
	pending, _ := buffer.Carve[atomic.Uint64](memory[line:], (len(t.polled)+63)/64)
	return mailbox{&state[0], pending}
}

// Add makes known, before Start, a rank that has taken its place.
func (t *Transport) Add(rank, localRank int) {
	between := func(from, to int) channel {
		return t.shape.newChannel(t.segment.Memory[t.shape.channelAt(from, to):][:t.shape.channelBytes()])
	}
	s := &stream{transport: t, rank: rank, localRank: localRank, in: between(localRank, t.me), out: between(t.me, localRank), peer: t.mailboxOf(localRank)}
	s.pending, s.pendingBit = &s.peer.pending[t.me/64], 1<<(t.me%64)
	if localRank != t.me {
		at := t.shape.fragmentsAt(max(localRank, t.me), min(localRank, t.me))
		s.fragments = newFragments(t.segment.Memory[at:][:t.shape.pairBytes()], t.me < localRank)
	}
	t.streams[rank], t.polled[localRank] = s, s
}

// Reaches reports whether a rank was added. t may be nil.
func (t *Transport) Reaches(rank int) bool { return t != nil && t.streams[rank] != nil }

func (t *Transport) Start(host wire.Host) {
	t.host = host
	t.listener.Go(func() {
		for rings := make([]byte, 64); ; host.Kick() {
			if _, err := t.pipe[0].Read(rings); err != nil {
				return
			}
		}
	})
}

func (t *Transport) Connect(rank int) wire.Stream {
	t.streams[rank].connected = true
	return t.streams[rank]
}

func (*Transport) Coalesces() bool { return false }

func (t *Transport) Ready(ranks []int) []int {
	if t.someExited.Load() {
		t.checkExited()
	}
	if len(t.ended) > 0 {
		ranks, t.ended = append(ranks, t.ended...), nil
	}
	return t.unread(ranks)
}

func (t *Transport) Await(ranks []int, polls int) []int {
	const cost = 8 // of a look at the streams, against one at a cell
	for before := len(ranks); polls > 0 && len(ranks) == before; polls -= cost {
		ranks = t.unread(ranks)
	}
	return ranks
}

// unread appends the ranks that have sent something.
func (t *Transport) unread(ranks []int) []int {
	count := 0
	for i := range t.pending {
		for word := t.pending[i].Load(); word != 0; word &= word - 1 {
			if s := t.polled[64*i+bits.TrailingZeros64(word)]; s != nil && s.in.hasNext() {
				ranks = append(ranks, s.rank)
			}
			count++
		}
	}
	t.polls++
	if count > fewStreams && t.polls%sweepInterval == 0 {
		t.sweep()
	}
	return ranks
}

func (t *Transport) sweep() {
	for i := range t.pending {
		for word := t.pending[i].Load(); word != 0; word &= word - 1 {
			s, bit := t.polled[64*i+bits.TrailingZeros64(word)], word&-word
			if s != nil && s.active {
				s.active = false
				continue
			}
			t.pending[i].And(^bit)
			if s != nil && s.in.hasNext() {
				t.pending[i].Or(bit)
			}
		}
	}
}

func (t *Transport) Arm() bool {
	t.armed.Store(1)
	for s := range t.stalled {
		before := s.out.known
		s.out.blocked.Store(1)
		if s.out.roomFor(len(s.out.ring)+1) >= 0 && s.out.known != before {
			return false
		}
	}
	var few [fewStreams]int
	return len(t.ended) == 0 && !t.someExited.Load() && len(t.unread(few[:0])) == 0
}

func (t *Transport) Check(rank int) {
	switch s := t.streams[rank]; {
	case s.err != nil:
	case s.connected && s.in.closed.Load() != 0 || // reading an unused channel would give it memory
		!t.segment.occupied(s.localRank):
		s.err, t.ended = io.EOF, append(t.ended, rank)
		if s.peer.left.Load() != 0 {
			s.err = wire.ErrLeft
		}
	case s.connected && s.checks < checksBeforeWatch:
		s.checks++
		if s.checks == checksBeforeWatch {
			t.watchExit(s)
		}
	}
}

func (t *Transport) checkExited() {
	t.someExited.Store(false)
	for rank, s := range t.streams {
		if s.exited.Swap(false) {
			t.Check(rank)
		}
	}
}

func (t *Transport) Close() error {
	t.left.Store(1)
	for _, s := range t.streams {
		s.doorbell.close()
		if s.process != nil {
			s.process.Close()
		}
	}
	err := errors.Join(t.pipe[0].Close(), t.pipe[1].Close())
	t.listener.Wait()
	return errors.Join(err, t.segment.Close())
}
