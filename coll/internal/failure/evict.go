package failure

import (
	"slices"

	"github.com/allfold/allfold/coll/internal/fault"
)

// An evicted member counts as dead. The news floods a binomial graph, as a revocation does: any
// coordinator may be the one that hangs, and members that pass different lists would wait for different ones.

var evicted = departure{"has been evicted", true}

// Evict has the members go on without some ranks. If this one is among them, that is all it has a say in.
func (s *State) Evict(ranks []int) {
	if me := s.detector.Rank; slices.Contains(ranks, me) {
		ranks = []int{me}
	}
	if !s.evicted[s.detector.Rank] {
		s.spreadEviction(ranks)
	}
}

func (s *State) spreadEviction(ranks []int) {
	var news []int
	for _, rank := range ranks {
		if !s.evicted[rank] && s.memberOf(rank) >= 0 {
			set(&s.evicted, rank, true)
			news = append(news, rank)
		}
	}
	if news == nil {
		return
	}
	// Each hears of its own eviction from the members that are next to it in the graph, whatever has become of them since.
	told := map[int]bool{s.detector.Rank: true}
	tell := func(m Address) {
		if !told[m.Rank] && !s.HasLeft(m.Rank) {
			told[m.Rank] = true
			s.tell(m, Notice{Evict: news})
		}
	}
	for step := 1; step < len(s.members); step *= 2 {
		tell(s.ahead(step))
		tell(s.ahead(len(s.members) - step))
	}
	for _, rank := range news {
		if rank != s.detector.Rank {
			s.depart(rank, evicted)
			set(&s.detector.evicted, rank, true)
		}
	}
	for step := 1; step < len(s.members); step++ { // so that no run of evicted members cuts the graph
		if next := s.ahead(step); !s.HasLeft(next.Rank) {
			tell(next)
			break
		}
	}
	s.Revoke(s.noteLoss(Eviction(news)))
	s.changed()
}

// hearEviction ignores a member that has been evicted itself.
func (s *State) hearEviction(n *Notice) {
	if decided := s.agreement != nil && s.agreement.decision != nil; s.members != nil && !decided && !s.evicted[n.From.Rank] {
		s.spreadEviction(n.Evict)
	}
}

// Eviction returns the fault of a call that needs some ranks that were evicted.
func Eviction(ranks []int) *fault.Fault {
	verb := map[bool]string{true: "has", false: "have"}[len(ranks) == 1]
	return fault.New(fault.PeerLost, slices.Sorted(slices.Values(ranks)), "%s %s been evicted", fault.List(ranks), verb)
}

// HasEvicted reports whether a rank was evicted from any communicator. Nobody should wait for it.
func (d *Detector) HasEvicted(rank int) bool { return d.evicted[rank] }
