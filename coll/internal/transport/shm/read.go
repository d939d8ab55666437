package shm

import "github.com/allfold/allfold/coll/internal/cache"

func (s *stream) Read([]byte) (data []byte, more bool, err error) {
	c := &s.in
	s.free()
	next := c.cell()
	word := next.word.Load()
	if word>>countShift != c.next() {
		return nil, false, s.err
	}
	p, bytes := unpack(word)
	s.peeked, s.peekedBytes = p, bytes
	if p == 0 {
		data, s.active = next.inline[:min(bytes, inlineBytes)], true
		c.at.cells++
	} else {
		data = s.memory(c, p)
		data = data[:min(len(data), bytes)]
		s.pass()
	}
	if followers := word >> followersShift & mostFollowers; followers > 0 {
		c.awaitBurst(uint32(followers))
	}
	if bytes >= leastPiece {
		cache.WillRead(c.cell().inline[:1])
	} else if int32(c.at.cells-s.prefetched) > 0 {
		s.prefetch()
	}
	return data, true, nil
}

// free lets go of what has been read. The writer is told now and then.
func (s *stream) free() {
	s.fragments.release()
	if s.in.isFreeingDue() {
		s.publishFreed()
	}
}

func (s *stream) publishFreed() {
	c := &s.in
	c.known = c.at
	c.freed.Store(uint64(c.at.cells)<<32 | uint64(c.at.bytes))
	if c.blocked.Load() != 0 {
		s.wakePeer()
	}
}

func (s *stream) Peek(polls int) []byte {
	c := &s.in
	s.free()
	twoLines := s.peeked == 0 && s.peekedBytes > firstLineBytes // if the next frame is like the last
	for next, count := c.cell(), c.next(); polls > 0; polls-- {
		if twoLines && polls%cache.PollsPerHint == 0 {
			cache.WillRead(next.inline[firstLineBytes:][:1])
		}
		if word := next.word.Load(); word>>countShift == count {
			s.peeked, s.peekedBytes = unpack(word)
			data := s.memory(c, s.peeked)
			data = data[:min(len(data), s.peekedBytes)]
			if s.peeked != 0 { // the body comes with the header
				cache.WillRead(data[:min(len(data), page+line)])
			}
			return data
		}
	}
	return nil
}

func (s *stream) Skip() {
	s.pass()
	s.fragments.release()
}

func (s *stream) ReadRest(into []byte, polls int) bool {
	c, f := &s.in, &s.fragments
	// A header ahead of its payload is inline. Nothing is freed meanwhile, so the writer must not need more room.
	if s.peeked != 0 || len(into) > len(c.ring)/2 {
		return false
	}
	start, free := c.at, len(f.free)
	for c.at.cells++; len(into) > 0; {
		word, arrived := c.await(c.at.cells, polls)
		p, bytes := unpack(word)
		memory := s.memory(c, p)
		if !arrived || bytes > min(len(into), len(memory)) {
			c.at, f.free = start, f.free[:free]
			return false
		}
		c.advance(p, bytes)
		if p&inFragment != 0 {
			f.free = append(f.free, p.fragment())
		}
		cache.WillRead(c.cell().inline[:1])
		cache.Receive(into[:bytes], memory[:bytes])
		into = into[bytes:]
	}
	s.active = true
	return true
}

// pass is Skip, but the data stays valid until the next Peek.
func (s *stream) pass() {
	s.active = true
	if s.peeked&inFragment != 0 {
		s.fragments.hold(s.peeked.fragment())
	}
	s.in.advance(s.peeked, s.peekedBytes)
}
