package shm

import (
	"math/bits"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
)

const (
	// line keeps apart what different cores write. CPUs fetch 64-byte lines in pairs.
	line        = 128
	inlineBytes = line - 8
	// A rank's incoming data rings share inboundBytes, within these bounds for each.
	inboundBytes, leastRing, mostRing = 1 << 20, 4 << 10, 256 << 10
	// pieceBytes at a time let the reader copy out while the writer copies in.
	pieceBytes = 32 << 10
)

// A cell is one write: its inline bytes, and then some in the data ring. So a short
// message is one cache line, with its header and its flag.
type cell struct {
	word   atomic.Uint64 // from the top: 32 bits that count cells from 1; 8 of inline length; 24 of length in the ring
	inline [inlineBytes]byte
}

// The state of one direction. Each word has one writer, so a process that dies can hold up nobody but its peer.
type channelState struct {
	freed   atomic.Uint64 // what the reader is done with, as a position
	_       [line - 8]byte
	blocked atomic.Uint32 // the writer wants its doorbell rung when there is room
	closed  atomic.Uint32 // by the writer
	_       [line - 8]byte
}

// A position counts the cells and the bytes of the data ring that have been used. Both wrap.
type position struct{ cells, bytes uint32 }

// A channel is one direction between two processes, as one of them sees it.
type channel struct {
	*channelState
	cells []cell
	ring  []byte
	at    position
	known position // the last value of freed that this side has read or written
}

func ringBytes(localRanks int) int {
	return min(mostRing, max(leastRing, inboundBytes>>bits.Len(uint(localRanks-1))))
}

func cellCount(localRanks int) int { return min(64, ringBytes(localRanks)/512) }

func channelBytes(localRanks int) int { return (2+cellCount(localRanks))*line + ringBytes(localRanks) }

func newChannel(memory []byte, localRanks int) (c channel) {
	state, memory := buffer.Carve[channelState](memory, 1)
	c.cells, memory = buffer.Carve[cell](memory, cellCount(localRanks))
	c.channelState, c.ring = &state[0], memory[:ringBytes(localRanks)]
	return c
}

func (c *channel) cell() *cell { return &c.cells[int(c.at.cells)&(len(c.cells)-1)] }

// rest returns the data ring from the position on, as far as it goes without wrapping.
func (c *channel) rest() []byte { return c.ring[int(c.at.bytes)&(len(c.ring)-1):] }

// advance passes a cell with so many bytes in the ring. The next start on a cache line of their own.
func (c *channel) advance(bytes int) {
	c.at = position{c.at.cells + 1, c.at.bytes + uint32(bytes+63)&^63}
}

func (c *channel) hasNext() bool { return uint32(c.cell().word.Load()>>32) == c.at.cells+1 }

// room returns how much of the ring a write may use, or -1 if there is no cell.
func (c *channel) room() int {
	if int(c.at.cells-c.known.cells) == len(c.cells) {
		return -1
	}
	return len(c.ring) - int(c.at.bytes-c.known.bytes)
}

// roomFor is room. It reads the reader's cache line only if it has to.
func (c *channel) roomFor(bytes int) int {
	if c.room() < bytes {
		freed := c.freed.Load()
		c.known = position{uint32(freed >> 32), uint32(freed)}
	}
	return c.room()
}

// A stream is the wire.Stream to one process of the host.
type stream struct {
	transport       *Transport
	rank, localRank int
	in, out         channel
	peer            mailbox
	doorbell        doorbell

	unread  []byte // the part in the ring of the cell that was read last
	err     error  // for Read, once all has been read
	active  bool   // since the last sweep
	stalled bool   // the last Write was short
}

func (s *stream) Read([]byte) (data []byte, more bool, err error) {
	if data, s.unread = s.unread, nil; len(data) > 0 {
		return data, true, nil
	}
	c := &s.in
	if int(c.at.cells-c.known.cells) >= len(c.cells)/4 || int(c.at.bytes-c.known.bytes) >= len(c.ring)/4 {
		c.known = c.at
		if c.freed.Store(uint64(c.at.cells)<<32 | uint64(c.at.bytes)); c.blocked.Load() != 0 {
			s.wakePeer()
		}
	}
	next := c.cell()
	word := next.word.Load()
	if uint32(word>>32) != c.at.cells+1 {
		return nil, false, s.err
	}
	rest := c.rest()
	s.active, s.unread = true, rest[:min(len(rest), int(word&(1<<24-1)))]
	c.advance(len(s.unread))
	return next.inline[:min(inlineBytes, uint8(word>>24))], true, nil
}

func (s *stream) Write(parts [][]byte) (n int, _ error) {
	c, skip := &s.out, 0 // skip is how much of parts[0] is written
	for len(parts) > 0 && c.roomFor(0) >= 0 {
		// The parts that fit go inline. The ring comes first, since the reader is polling the cell.
		short, inline, inRing := 0, 0, 0
		for skip == 0 && short < len(parts) && inline+len(parts[short]) <= inlineBytes {
			short, inline = short+1, inline+len(parts[short])
		}
		if short < len(parts) {
			piece := parts[short][skip:]
			piece = piece[:min(len(piece), pieceBytes, len(c.ring)/4, len(c.rest()))]
			if c.roomFor(len(piece)) >= len(piece) {
				inRing = len(piece)
				cache.Overwrite(c.rest()[:inRing], piece)
			}
		}
		if inline+inRing == 0 {
			break
		}
		next := c.cell()
		for at, i := 0, 0; i < short; i++ {
			at += copy(next.inline[at:], parts[i])
		}
		c.advance(inRing)
		next.word.Store(uint64(c.at.cells)<<32 | uint64(inline)<<24 | uint64(inRing))
		if parts, skip = parts[short:], skip+inRing; len(parts) > 0 && skip == len(parts[0]) {
			parts, skip = parts[1:], 0
		}
		n += inline + inRing
		s.announce()
	}
	s.setStalled(len(parts) > 0)
	return n, nil
}

// announce makes sure that the peer polls this stream.
func (s *stream) announce() {
	me := s.transport.me
	if word, bit := &s.peer.pending[me/64], uint64(1)<<(me%64); word.Load()&bit == 0 {
		word.Or(bit)
	}
	s.wakePeer()
}

func (s *stream) wakePeer() {
	if armed := &s.peer.armed; armed.Load() != 0 && armed.Swap(0) != 0 {
		s.doorbell.ring(&s.peer.address)
	}
}

func (s *stream) setStalled(stalled bool) {
	if stalled == s.stalled {
		return
	}
	if s.stalled = stalled; stalled {
		s.transport.stalled[s] = true
	} else if delete(s.transport.stalled, s); s.out.blocked.Load() != 0 {
		s.out.blocked.Store(0)
	}
}

// Unsent is 0: what is in the segment outlives its writer.
func (*stream) Unsent() int { return 0 }

func (s *stream) Close() {
	s.setStalled(false)
	s.out.closed.Store(1)
	s.transport.polled[s.localRank] = nil
}
