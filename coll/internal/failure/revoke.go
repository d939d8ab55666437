package failure

import "github.com/allfold/allfold/coll/internal/fault"

// Between processes a revocation floods a binomial graph: each member that learns of it
// tells those at every power of two ahead and behind. That is p log p notices however
// many revoke at once, and it gets round members that are stopped.
//
// So that no number of losses cuts the graph, each also answers for its successor:
// the next member that is still there. Between goroutines no notice is lost, and
// the first to revoke tells all.

// A flood is one member's part in spreading a revocation.
type flood struct {
	cause   *fault.Fault
	told    map[int]bool // by rank
	aware   map[int]bool // ranks that have told this one, and so spread it too
	skipped int          // members between this one and its successor
}

// Revoke makes every member's calls fail. It returns the first cause, which need not be f.
func (s *State) Revoke(f *fault.Fault) *fault.Fault {
	if s.adopt(f) && s.shared != nil && !s.shared.revoked.Swap(true) {
		s.tellAll(Notice{Revoke: f})
	}
	return s.Revoked()
}

// learn takes a revocation from another rank.
func (s *State) learn(f *fault.Fault) {
	if s.adopt(f) && f.Kind == fault.PeerLost {
		s.noteLoss(f)
	}
}

func (s *State) adopt(f *fault.Fault) (first bool) {
	if first = s.revoked.CompareAndSwap(nil, f); first {
		s.flood.cause = f
		s.spread()
		s.changed()
	}
	return first
}

func (s *State) floods() bool { return s.flood.cause != nil && s.members != nil && s.shared == nil }

// hearRevoke lets the sender know whether this rank spreads the revocation, or has closed without doing so.
func (d *Detector) hearRevoke(n *Notice, s *State) {
	if s != nil {
		if s.learn(n.Revoke); s.shared != nil {
			return
		}
		if set(&s.flood.aware, n.From.Rank, true); s.floods() {
			s.inform(n.From)
			return
		}
	}
	d.hearWatch(n, s)
}

func (s *State) spread() {
	if !s.floods() {
		return
	}
	for step := 1; step < len(s.members); step *= 2 {
		s.inform(s.ahead(step))
		s.inform(s.ahead(len(s.members) - step))
	}
	for rank, id := range s.watchers {
		s.inform(Address{rank, id})
	}
}

func (s *State) ahead(distance int) Address { return s.members[(s.member+distance)%len(s.members)] }

func (s *State) inform(m Address) {
	if !s.flood.told[m.Rank] && !s.HasLeft(m.Rank) {
		set(&s.flood.told, m.Rank, true)
		s.tell(m, Notice{Revoke: s.flood.cause})
	}
}

// InformSuccessor passes a revocation over the members that have gone without spreading
// it. It returns the rank whose death would call for that again, if there is one.
func (s *State) InformSuccessor() (rank int, ok bool) {
	if !s.floods() {
		return 0, false
	}
	for f := &s.flood; f.skipped+1 < len(s.members); f.skipped++ {
		next := s.ahead(f.skipped + 1)
		switch why, gone := s.departure(next.Rank); {
		case !gone:
			for i := f.skipped; i <= lookAhead*f.skipped && i+1 < len(s.members); i++ {
				s.inform(s.ahead(i + 1))
			}
			return next.Rank, true
		case f.aware[next.Rank] && !why.died:
			return 0, false
		}
	}
	return 0, false
}

// LeftUnheard reports whether f blames a process that has left without a report to this
// one. It may have left over a revocation that is still on its way here.
func (s *State) LeftUnheard(f *fault.Fault) bool {
	const allAreNeighbours = 5
	if f.Kind != fault.PeerLost || len(f.Ranks) != 1 || len(s.members) <= allAreNeighbours {
		return false
	}
	why, lost := s.detector.lost[f.Ranks[0]]
	_, heard := s.departed[f.Ranks[0]]
	return lost && !why.died && !heard
}
