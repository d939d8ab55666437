package shm

import "github.com/allfold/allfold/coll/internal/cache"

func (s *stream) Reserve(head, body int, burst bool) []byte {
	c, bytes := &s.out, head+body
	if c.room() < 0 && c.roomFor(0) < 0 {
		return nil
	}
	switch {
	case !burst:
		s.claimCells(bytes)
	case s.burst.poll == s.transport.polls && s.burst.frames < s.burst.claimed:
		s.burst.frames++
	default:
		s.claimBurst(bytes)
	}
	if bytes <= inlineBytes {
		s.reserved = 0
		return c.cell().inline[:bytes]
	}
	s.reserved = placement(-head) & paddingBits // the body starts on a cache line
	switch {
	case len(s.fragments.free) > 0 && s.reserved.padding()+bytes <= fragmentBytes:
		s.reserved |= fragmentPlacement(s.fragments.take())
	default:
		s.reserved |= inRing
		if !burst && len(c.ring) >= 2*page*len(c.cells) {
			s.reserved |= endsPage
		}
		if used := c.used(s.reserved, bytes); used > len(c.rest()) || used > len(c.ring)/2 || used > c.roomFor(used) {
			return nil
		}
	}
	return s.memory(c, s.reserved)[:bytes]
}

// claimCells starts fetching cells for a frame that is no part of a burst.
func (s *stream) claimCells(bytes int) {
	c := &s.out
	if bytes > firstLineBytes { // the cell arrives while the data is copied
		c.claim(0, bytes)
	}
	if s.readAtWrite == s.in.at.cells { // two writes in a row are likely to have more behind them
		c.claim(cache.CellsAhead, bytes)
	}
	s.readAtWrite = s.in.at.cells
}

func (s *stream) Fill(into, data []byte) { s.fill(s.reserved, into, data) }

func (s *stream) fill(p placement, into, data []byte) {
	if p&inRing != 0 {
		cache.Overwrite(into, data)
	} else {
		cache.Refill(into, data)
	}
}

// Commit also claims the ring's lines for a next frame of that length, while the peer reads this one.
func (s *stream) Commit(frame []byte) {
	c := &s.out
	c.publish(s.reserved, len(frame), s.burst.followers)
	s.burst.followers = 0
	s.announce()
	if s.reserved&inRing != 0 && len(frame) < min(len(c.rest()), c.room()) {
		cache.WillWrite(c.rest()[:len(frame)])
	}
}

func (s *stream) Write(parts [][]byte) (n int, _ error) {
	c, skip := &s.out, 0 // skip is how much of parts[0] is written
	for len(parts) > 0 && c.roomFor(0) >= 0 {
		p, bytes := placement(0), 0
		for ; len(parts) > 0 && bytes+len(parts[0])-skip <= inlineBytes; parts, skip = parts[1:], 0 {
			bytes += copy(c.cell().inline[bytes:], parts[0][skip:])
		}
		if bytes == 0 {
			p, bytes = s.place(min(len(parts[0])-skip, max(leastPiece, len(parts[0])/4&^63)))
			if bytes == 0 {
				break
			}
			s.fill(p, s.memory(c, p)[:bytes], parts[0][skip:][:bytes])
			skip += bytes
			if skip == len(parts[0]) {
				parts, skip = parts[1:], 0
			}
		}
		c.publish(p, bytes, 0)
		n += bytes
		s.announce()
	}
	s.setStalled(len(parts) > 0)
	return n, nil
}

func (s *stream) HasRoom(bytes int) bool {
	pieces := bytes/leastPiece + 1
	return len(s.fragments.free) >= pieces && s.out.hasCells(1+pieces)
}

// place finds room for a piece of at most so many bytes, and returns how many it has found.
func (s *stream) place(most int) (_ placement, bytes int) {
	c := &s.out
	if len(s.fragments.free) > 0 {
		return fragmentPlacement(s.fragments.take()), min(most, mostPiece)
	}
	bytes = min(most, len(c.ring)/4, len(c.rest()))
	if c.roomFor(bytes) < bytes {
		return 0, 0
	}
	return inRing, bytes
}

// announce makes sure that the peer polls this stream.
func (s *stream) announce() {
	if s.pending.Load()&s.pendingBit == 0 {
		s.pending.Or(s.pendingBit)
	}
	s.wakePeer()
}

func (s *stream) setStalled(stalled bool) {
	if stalled == s.stalled {
		return
	}
	s.stalled = stalled
	if stalled {
		s.transport.stalled[s] = true
		return
	}
	delete(s.transport.stalled, s)
	if s.out.blocked.Load() != 0 {
		s.out.blocked.Store(0)
	}
}

func (s *stream) Withhold(withholding bool) {
	if s.withholding != withholding {
		s.withholding = withholding
		s.out.withheld.Store(withholding)
	}
}

func (s *stream) Withheld() bool { return s.in.withheld.Load() }

// Unsent is 0: what is in the segment outlives its writer.
func (*stream) Unsent() int { return 0 }
