package shm

import "github.com/allfold/allfold/coll/internal/cache"

// A burst is the frames that are written between two polls, with more to follow.
type burst struct {
	poll            uint
	frames, claimed int
	followers       int // for the frame that is reserved
}

// claimBurst starts fetching cells. A burst is likely to be as long as the last one, so its first
// frame claims them together. Cells that were claimed any earlier would go back to the reader's prefetcher.
func (s *stream) claimBurst(bytes int) {
	b := &s.burst
	if b.poll != s.transport.polls {
		// A wrong guess delays the reader, so it takes two bursts of one length.
		if b.frames == b.claimed && bytes <= cache.BurstBytes {
			b.followers = min(max(b.frames-1, 0), mostFollowers)
		}
		b.poll, b.frames, b.claimed = s.transport.polls, 0, min(b.frames, cache.BurstFrames)
		for ahead := range b.claimed {
			s.out.claim(ahead, bytes)
		}
	}
	b.frames++
	if b.frames > b.claimed {
		s.out.claim(1, bytes)
	}
}

// awaitBurst polls the last of the next so many cells, for under a microsecond.
// Polling each in its turn would take every line from the writer just before it is filled.
func (c *channel) awaitBurst(cells uint32) {
	const polls = 2000
	c.await(c.at.cells+cells-1, polls)
}

// prefetch starts fetching the frames of a burst together. It stops at a long piece, whose copy would evict the rest.
func (s *stream) prefetch() {
	at := s.in.at.cells
	for end := at + cache.BurstFrames; at != end; at++ {
		word := s.in.cellAt(at).word.Load()
		p, bytes := unpack(word)
		if word>>countShift != countAfter(at) || bytes >= leastPiece {
			break
		}
		if p&inFragment != 0 {
			cache.WillRead(s.fragments.at(p.fragment())[:min(p.padding()+bytes, cache.BurstBytes)])
		}
	}
	s.prefetched = at
}
