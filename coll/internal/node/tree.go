package node

// More than radix members meet in a tree. Whoever arrives last in a group combines it, and goes on to the
// next level, so nobody waits for a leader that is descheduled or computing. A member moves four cache
// lines, and the last of all moves eight more for each level.

// A group is up to radix siblings in the tree. Those of level 0 are members.
type group struct{ level, first, end int }

// A combiner makes the data of a group's cell from that of its siblings. Their hashes have matched.
type combiner interface {
	combine(into []byte, g group) error
}

// top returns the level that has a single cell.
func (s *Sync) top() int { return len(s.levels) - 2 }

func (s *Sync) treeCell(level, index int) *cell { return s.cell(s.levels[level]+index, s.meeting) }

// combined returns the data of a cell of the tree.
func (s *Sync) combined(level, index int) []byte { return s.treeCell(level, index).data[:] }

// result is the cell that all poll. The top group counts its arrivals elsewhere, or each would disturb them all.
func (s *Sync) result() *cell { return s.treeCell(s.top()+1, 0) }

// resultQueue alternates, so that a member that leaves one meeting late wakes nobody at the next.
func (s *Sync) resultQueue() int { return int(s.meeting % 2) }

// climb takes this member up the tree for as long as it is the last of its group.
func (s *Sync) climb(c combiner) error {
	for level, index := 0, s.me; level < s.top(); level, index = level+1, index/radix {
		first, width := index-index%radix, s.levels[level+1]-s.levels[level]
		g := group{level, first, min(first+radix, width)}
		parent := s.treeCell(level+1, index/radix)
		if parent.count.Add(1)%uint64(g.end-g.first) != 0 {
			break
		}
		complete := level+1 == s.top()
		if complete {
			parent = s.result()
		}
		if err := s.combine(parent, g, c); err != nil {
			return err
		}
		if complete {
			parent.count.Store(s.meeting)
			s.wake(s.resultQueue(), roots)
		}
	}
	s.statuses[s.me].arrived.Store(s.meeting)
	return nil
}

func (s *Sync) combine(parent *cell, g group, c combiner) error {
	for sibling := g.first; sibling < g.end; sibling++ {
		if s.treeCell(g.level, sibling).hash != s.hash {
			return s.mismatch(sibling << (radixBits * g.level))
		}
	}
	parent.hash = s.hash
	if c == nil {
		return nil
	}
	return c.combine(parent.data[:], g)
}

func (s *Sync) awaitResult() error {
	if err := s.wait(&s.result().count, s.meeting, straggler, s.resultQueue()); err != nil {
		return err
	}
	s.met = s.meeting
	s.wake(s.resultQueue(), s.me)
	return nil
}

// memberBits hold any member, below a meeting's number.
const memberBits = 21

// firstStraggler returns a member that has not done its part in a meeting, or -1.
// The members share their search, or it would take quadratic time.
func (s *Segment) firstStraggler(meeting uint64) int {
	member := 0
	if known := s.straggler.Load(); (known^meeting<<memberBits)>>memberBits == 0 {
		member = int(known % (1 << memberBits))
	}
	for member < s.members && s.statuses[member].arrived.Load() >= meeting {
		member++
	}
	s.straggler.Store(meeting<<memberBits | uint64(member))
	if member == s.members {
		return -1
	}
	return member
}
