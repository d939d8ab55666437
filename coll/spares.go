package coll

import (
	"errors"
	"slices"
	"sync"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/node"
	"github.com/allfold/allfold/coll/internal/transport/shm"
)

// Making a segment and faulting in its pages costs ten times the rest of a Dup. So a process keeps the segments
// of the last communicators that it has closed without a failure, and names them in its bid for a new one. A segment
// is used again only if all its members name it by the same token. Then all have closed it at the same
// meeting, and none will touch it on behalf of the old communicator.

// maxSpares bounds the idle segments of a process. Each adds a word to every bid.
const maxSpares = 8

// A mappedSegment is a process's end of a segment.
type mappedSegment struct {
	mapping *shm.Segment
	node    *node.Comm
	ranks   []int  // of its members, in the world
	id      uint64 // random, and the same on all members
	token   uint64 // a hash of id, and of the meeting at which each of its communicators has ended
}

func (s *mappedSegment) unmap() error {
	s.node.Detach()
	return s.mapping.Close()
}

// A bid is a process's candidate, with the tokens of the spares that it has set aside. The rest are 0.
type bid struct {
	candidate
	Tokens [maxSpares]uint64
}

// spares are the segments of closed communicators.
type spares struct {
	mu       sync.Mutex
	segments []*mappedSegment // oldest first
	closed   bool
}

// retire keeps the segment of a communicator that has just been closed.
func (p *spares) retire(s *mappedSegment) error {
	s.token = call.Mix(call.Mix(s.token, s.id), s.node.Meetings()) | 1
	return p.keep(s)
}

// keep adds some spares, and unmaps the oldest if there are too many.
func (p *spares) keep(segments ...*mappedSegment) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.segments = append(p.segments, segments...)
	excess := max(0, len(p.segments)-maxSpares)
	if p.closed {
		excess = len(p.segments)
	}
	for _, s := range p.segments[:excess] {
		err = errors.Join(err, s.unmap())
	}
	p.segments = slices.Delete(p.segments, 0, excess)
	return err
}

// close unmaps all spares, and any that are returned later.
func (p *spares) close() error {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	return p.keep()
}

// A reservation is the spares that one Dup or Split has set aside, so that a concurrent one cannot take them. It may be nil.
type reservation struct {
	from     *spares
	segments []*mappedSegment
	agreed   [maxSpares]bool
}

// reserve sets all spares aside, and names them in a bid.
func (p *spares) reserve(b *bid) *reservation {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := &reservation{from: p, segments: p.segments}
	p.segments = nil
	for i, s := range l.segments {
		b.Tokens[i] = s.token
	}
	return l
}

// agree finds the spares that all their members have named. No other rank knows their tokens.
func (l *reservation) agree(bids []bid) {
	if l == nil {
		return
	}
	for i, s := range l.segments {
		named := 0
		for k := range bids {
			if slices.Contains(bids[k].Tokens[:], s.token) {
				named++
			}
		}
		l.agreed[i] = named == len(s.ranks)
	}
}

// take returns a spare of exactly these world ranks, or nil. Each of them takes the same.
func (l *reservation) take(ranks []int) *mappedSegment {
	if l == nil {
		return nil
	}
	best := -1
	for i, s := range l.segments {
		fits := s != nil && l.agreed[i] && slices.Equal(s.ranks, ranks)
		if fits && (best < 0 || s.id < l.segments[best].id) {
			best = i
		}
	}
	if best < 0 {
		return nil
	}
	s := l.segments[best]
	l.segments[best] = nil
	return s
}

// end returns the spares that were not taken.
func (l *reservation) end() {
	if l == nil {
		return
	}
	left := slices.DeleteFunc(l.segments, func(s *mappedSegment) bool { return s == nil })
	l.segments = nil
	_ = l.from.keep(left...) // failing to unmap an old segment must not fail the new communicator
}
