package meeting

import (
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/invariant"
	"github.com/allfold/allfold/coll/internal/progress"
)

// A Sync is one member's side of the meetings. It takes part in one with Open, Arrive and Await.
type Sync struct {
	waiter
	meeting uint64 // the last at which this member has arrived
	hash    uint64 // that it brought
	met     uint64 // one at which all are known to have arrived
}

// NewSync returns a member's side. numbers has each member's number in the context, or is nil if that is the same.
func NewSync(cells *Cells, member int, numbers []int, context *progress.Context, patience Patience) Sync {
	return Sync{waiter: waiter{Cells: *cells, Me: member, numbers: numbers, Context: context, patience: patience}}
}

// Rebind moves s to another context of the same members, all of which have left the same meeting. The
// numbers go on from there, so no cell needs clearing: what it holds belongs to meetings that are over.
func (s *Sync) Rebind(numbers []int, context *progress.Context) {
	s.numbers, s.Context = numbers, context
	s.met = s.meeting
	s.hash = 0 // the first call repeats none
}

// Number returns the last meeting at which this member has arrived.
func (s *Sync) Number() uint64 { return s.meeting }

// Hash returns what this member has brought to that meeting.
func (s *Sync) Hash() uint64 { return s.hash }

// Open returns the data of this member's cell for the next meeting, once the others have read what it held.
func (s *Sync) Open() ([]byte, error) {
	s.checkAwaited()
	next := s.meeting + 1
	if err := s.MakeRoom(next, uint64(s.depth)-1); err != nil {
		return nil, err
	}
	if invariant.Enabled {
		// A member has finished with a meeting's cells once it arrives at the next meeting.
		invariant.Check(s.IsFree(next, uint64(s.depth), 1), "a member opens a cell only when it is free")
	}
	return s.cell(s.Me, next).data[:], nil
}

// MakeRoom waits until all members are at most lead meetings behind one. Only a member that has run
// ahead can find them further. It waits until they are halfway, so that one look serves several calls.
func (s *Sync) MakeRoom(meeting, lead uint64) error {
	if meeting <= s.met+lead {
		return nil
	}
	return s.catchUp(meeting - (lead+1)/2)
}

func (s *Sync) catchUp(meeting uint64) error {
	for member := range s.Members {
		if err := s.wait(&s.cell(member, meeting).count, meeting, member, member); err != nil {
			return err
		}
	}
	s.met = meeting
	return nil
}

// Arrive posts the cell that Open has returned. In a tree it then combines the groups that it completes; c may be nil.
func (s *Sync) Arrive(hash uint64, c Combiner) error {
	s.checkAwaited()
	s.meeting++
	s.hash = hash
	mine := s.cell(s.Me, s.meeting)
	mine.hash = hash
	if !s.Flat() {
		return s.climb(c)
	}
	mine.count.Store(s.meeting)
	s.wake(s.Me, roots)
	return nil
}

// Await waits until all members have arrived, for the same call.
func (s *Sync) Await() error {
	if !s.Flat() {
		return s.awaitResult()
	}
	s.letPostTravel()
	for member := range s.Members {
		if member == s.Me {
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

// checkAwaited asserts that a member of a tree has awaited its last meeting. Only flat members may run ahead.
func (s *Sync) checkAwaited() {
	invariant.Check(s.Flat() || s.met == s.meeting, "a member of a tree awaits one meeting before it goes to the next")
}

// IsFree reports whether the place for a meeting is free, in a ring of so many places whose readers are done
// with one when they arrive lag meetings later. It is for assertions, so it reads the cells and not s.met.
func (s *Sync) IsFree(meeting, places, lag uint64) bool {
	if meeting <= places {
		return true
	}
	done := meeting - places + lag
	if !s.Flat() {
		resultOwner := s.levels[s.Top()+1]
		return s.cell(resultOwner, done).count.Load() >= done
	}
	for member := range s.Members {
		if s.cell(member, done).count.Load() < done {
			return false
		}
	}
	return true
}

func (s *Sync) mismatch(member int) error { return &failure.Mismatch{Member: s.InContext(member)} }

// Posted returns the data of a member's cell for the current meeting.
func (s *Sync) Posted(member int) []byte { return s.cell(member, s.meeting).data[:] }

// ClaimNextCell starts fetching the lines for so much data in this member's next cell, while the current one travels.
func (s *Sync) ClaimNextCell(bytes int) {
	if next := s.meeting + 1; next < s.met+uint64(s.depth) {
		cache.WillFill(s.cell(s.Me, next), cellHeaderBytes+bytes)
	}
}

// FetchNextCell starts fetching so much data from the next cell of a member that is ahead.
// One that is not would have to take those lines back.
func (s *Sync) FetchNextCell(member, bytes int) {
	if s.cell(member, s.meeting).count.Load() >= s.meeting {
		cache.WillRead(s.cell(member, s.meeting+1).data[:bytes])
	}
}

// Unconfirmed returns nil unless this member has left meetings at which another may not have arrived.
// Otherwise it returns the argument for progress.Context.Confirm.
func (s *Sync) Unconfirmed() func() (member int, err error) {
	first, last := s.met+1, s.meeting
	if first > last {
		return nil
	}
	return func() (int, error) { return s.lagging(first, last) }
}

// lagging returns a member that has yet to arrive at one of the meetings from first to last, or -1.
func (s *Sync) lagging(first, last uint64) (int, error) {
	for meeting := first; meeting <= last; meeting++ {
		for member := range s.Members {
			switch theirs := s.cell(member, meeting); {
			case theirs.count.Load() < meeting:
				return s.InContext(member), nil
			case theirs.hash != s.cell(s.Me, meeting).hash:
				return 0, s.mismatch(member)
			}
		}
	}
	return -1, nil
}
