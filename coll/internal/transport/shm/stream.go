package shm

import (
	"os"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/cache"
)

// A stream is the wire.Stream to one process of the host.
type stream struct {
	transport       *Transport
	rank, localRank int
	in, out         channel
	peer            mailbox
	doorbell        doorbell

	peeked    int // bytes of the ring
	placement int // of the frame that is reserved
	writer    cache.Writer
	err       error // for Read, once all has been read
	connected bool
	active    bool // since the last sweep
	stalled   bool // the last Write was short

	checks  int
	process *os.File // see watchExit
	exited  atomic.Bool
}

func (s *stream) Read([]byte) (data []byte, more bool, err error) {
	if data = s.Peek(1); data == nil {
		return nil, false, s.err
	}
	if s.Skip(); len(data) >= leastPiece {
		cache.WillRead(s.in.cell().inline[:1])
	}
	return data, true, nil
}

func (s *stream) Peek(polls int) (data []byte) {
	c := &s.in
	if int(c.at.cells-c.known.cells) >= len(c.cells)/4 || int(c.at.bytes-c.known.bytes) >= len(c.ring)/4 {
		c.known = c.at
		if c.freed.Store(uint64(c.at.cells)<<32 | uint64(c.at.bytes)); c.blocked.Load() != 0 {
			s.wakePeer()
		}
	}
	for next, count := &c.cell().word, c.at.cells+1; polls > 0; polls-- {
		if word := next.Load(); uint32(word>>32) == count {
			data, s.peeked = c.contents(word)
			return data
		}
	}
	return nil
}

func (s *stream) Skip() {
	s.active = true
	s.in.advance(s.peeked)
}

func (s *stream) Reserve(head, body int, burst bool) []byte {
	c := &s.out
	if burst {
		cache.WillWrite(c.cells[int(c.at.cells+2)&(len(c.cells)-1)].inline[:min(head+body, inlineBytes)])
	}
	if head+body <= inlineBytes {
		if s.placement = 0; c.roomFor(0) < 0 {
			return nil
		}
		return c.cell().inline[:head+body]
	}
	padding := -head & 63 // the body starts on a cache line
	if s.placement = inRing + padding; !burst && len(c.ring) >= 2*page*len(c.cells) {
		s.placement += endsPage
	}
	if used := c.used(s.placement, head+body); used <= len(c.rest()) && used <= len(c.ring)/2 && used <= c.roomFor(used) {
		return c.rest()[padding:][:head+body]
	}
	return nil
}

func (s *stream) Fill(into, data []byte) { s.writer.Copy(into, data) }

// Commit also claims the ring's lines for a next frame of that length, while the peer reads this one.
func (s *stream) Commit(frame []byte) {
	c := &s.out
	c.publish(s.placement, len(frame))
	if s.announce(); s.placement != 0 && len(frame) < min(len(c.rest()), c.room()) {
		s.writer.Expect(c.rest()[:len(frame)])
	}
}

func (s *stream) Write(parts [][]byte) (n int, _ error) {
	c, skip := &s.out, 0 // skip is how much of parts[0] is written
	for len(parts) > 0 && c.roomFor(0) >= 0 {
		placement, bytes := 0, 0
		for ; len(parts) > 0 && bytes+len(parts[0])-skip <= inlineBytes; parts, skip = parts[1:], 0 {
			bytes += copy(c.cell().inline[bytes:], parts[0][skip:])
		}
		if bytes == 0 {
			placement, bytes = inRing, min(len(parts[0])-skip, max(leastPiece, len(parts[0])/4&^63), len(c.ring)/4, len(c.rest()))
			if c.roomFor(bytes) < bytes {
				break
			}
			s.writer.Copy(c.rest()[:bytes], parts[0][skip:][:bytes])
			if skip += bytes; skip == len(parts[0]) {
				parts, skip = parts[1:], 0
			}
		}
		c.publish(placement, bytes)
		n += bytes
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
