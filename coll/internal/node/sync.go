package node

import (
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/failure"
)

// A Sync is one member's side of the meetings. It takes part in one with open, arrive and await.
type Sync struct {
	waiter
	meeting uint64 // the last at which this member has arrived
	hash    uint64 // that it brought
	met     uint64 // one at which all are known to have arrived
}

// open returns the data of this member's cell for the next meeting, once the others have read what it held.
func (s *Sync) open() ([]byte, error) {
	next := s.meeting + 1
	if err := s.makeRoom(next, uint64(s.depth)-1); err != nil {
		return nil, err
	}
	return s.cell(s.me, next).data[:], nil
}

// makeRoom waits until all members are at most lead meetings behind one. Only a member that has run
// ahead can find them further. It waits until they are halfway, so that one look serves several calls.
func (s *Sync) makeRoom(meeting, lead uint64) error {
	if meeting <= s.met+lead {
		return nil
	}
	return s.catchUp(meeting - (lead+1)/2)
}

func (s *Sync) catchUp(meeting uint64) error {
	for member := range s.members {
		if err := s.wait(&s.cell(member, meeting).count, meeting, member, member); err != nil {
			return err
		}
	}
	s.met = meeting
	return nil
}

// arrive posts the cell that open has returned. In a tree it then combines the groups that it completes; c may be nil.
func (s *Sync) arrive(hash uint64, c combiner) error {
	s.meeting++
	s.hash = hash
	mine := s.cell(s.me, s.meeting)
	mine.hash = hash
	if !s.flat() {
		return s.climb(c)
	}
	mine.count.Store(s.meeting)
	s.wake(s.me, roots)
	return nil
}

// await waits until all members have arrived, for the same call.
func (s *Sync) await() error {
	if !s.flat() {
		return s.awaitResult()
	}
	for member := range s.members {
		if member == s.me {
			continue
		}
		theirs := s.cell(member, s.meeting)
		if err := s.wait(&theirs.count, s.meeting, member, member); err != nil {
			return err
		}
		if theirs.hash != s.hash {
			return s.mismatch(member)
		}
	}
	s.met = s.meeting
	return nil
}

func (s *Sync) mismatch(member int) error { return &failure.Mismatch{Member: s.inContext(member)} }

// posted returns the data of a member's cell for the current meeting.
func (s *Sync) posted(member int) []byte { return s.cell(member, s.meeting).data[:] }

// claimNextCell starts fetching the lines for so much data in this member's next cell, while the current one travels.
func (s *Sync) claimNextCell(bytes int) {
	if next := s.meeting + 1; next < s.met+uint64(s.depth) {
		cache.WillFill(s.cell(s.me, next), cellHeaderBytes+bytes)
	}
}

// fetchNextCell starts fetching so much data from the next cell of a member that is ahead.
// One that is not would have to take those lines back.
func (s *Sync) fetchNextCell(member, bytes int) {
	if s.cell(member, s.meeting).count.Load() >= s.meeting {
		cache.WillRead(s.cell(member, s.meeting+1).data[:bytes])
	}
}

// lagging returns a member that has yet to arrive at one of the meetings from first to last, or -1.
func (s *Sync) lagging(first, last uint64) (int, error) {
	for meeting := first; meeting <= last; meeting++ {
		for member := range s.members {
			switch theirs := s.cell(member, meeting); {
			case theirs.count.Load() < meeting:
				return s.inContext(member), nil
			case theirs.hash != s.cell(s.me, meeting).hash:
				return 0, s.mismatch(member)
			}
		}
	}
	return -1, nil
}
