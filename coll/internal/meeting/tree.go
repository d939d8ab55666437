package meeting

// More than Radix members meet in a tree. Whoever arrives last in a group combines it, and goes on to the
// next level, so nobody waits for a leader that is descheduled or computing. A member moves four cache
// lines, and the last of all moves eight more for each level.

// A Group is up to Radix siblings in the tree. Those of level 0 are members.
type Group struct{ Level, First, End int }

// A Combiner makes the data of a group's cell from that of its siblings. Their hashes have matched.
type Combiner interface {
	Combine(into []byte, g Group) error
}

// Top returns the level that has a single cell.
func (s *Sync) Top() int { return len(s.levels) - 2 }

func (s *Sync) treeCell(level, index int) *cell { return s.cell(s.levels[level]+index, s.meeting) }

// Combined returns the data of a cell of the tree.
func (s *Sync) Combined(level, index int) []byte { return s.treeCell(level, index).data[:] }

// result is the cell that all poll. The top group counts its arrivals elsewhere, or each would disturb them all.
func (s *Sync) result() *cell { return s.treeCell(s.Top()+1, 0) }

// Result returns the data that the last member to arrive has combined.
func (s *Sync) Result() []byte { return s.result().data[:] }

// resultQueue alternates, so that a member that leaves one meeting late wakes nobody at the next.
func (s *Sync) resultQueue() int { return int(s.meeting % 2) }

// climb takes this member up the tree for as long as it is the last of its group.
func (s *Sync) climb(c Combiner) error {
	for level, index := 0, s.Me; level < s.Top(); level, index = level+1, index/Radix {
		first, width := index-index%Radix, s.levels[level+1]-s.levels[level]
		g := Group{level, first, min(first+Radix, width)}
		parent := s.treeCell(level+1, index/Radix)
		if parent.count.Add(1)%uint64(g.End-g.First) != 0 {
			break
		}
		complete := level+1 == s.Top()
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
	s.arrived[s.Me].Store(s.meeting)
	return nil
}

func (s *Sync) combine(parent *cell, g Group, c Combiner) error {
	for sibling := g.First; sibling < g.End; sibling++ {
		if s.treeCell(g.Level, sibling).hash != s.hash {
			return s.mismatch(sibling << (RadixBits * g.Level))
		}
	}
	parent.hash = s.hash
	if c == nil {
		return nil
	}
	return c.Combine(parent.data[:], g)
}

func (s *Sync) awaitResult() error {
	if err := s.wait(&s.result().count, s.meeting, straggler, s.resultQueue()); err != nil {
		return err
	}
	s.met = s.meeting
	s.wake(s.resultQueue(), s.Me)
	return nil
}

// firstStraggler returns a member that has not done its part in a meeting, or -1.
// The members share their search, or it would take quadratic time.
func (c *Cells) firstStraggler(meeting uint64) int {
	member, search := 0, &c.arrived[c.Members]
	if known := search.Load(); (known^meeting<<MemberBits)>>MemberBits == 0 {
		member = int(known % (1 << MemberBits))
	}
	for member < c.Members && c.arrived[member].Load() >= meeting {
		member++
	}
	search.Store(meeting<<MemberBits | uint64(member))
	if member == c.Members {
		return -1
	}
	return member
}
