package failure

import (
	"maps"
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
	// The evicted are told too, so they depart only afterwards.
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
	s.Revoke(s.noteLoss(Eviction(news)))
	s.changed()
}

// repeatEviction tells a few more members what this one knows, since enough that hang can cut the graph. In time all have heard.
func (a *Agreement) repeatEviction() {
	const few = 2
	s := a.state
	for told := 0; told < few && len(s.evicted) > 0 && a.reminded+1 < len(s.members); {
		if a.reminded++; !s.HasLeft(s.ahead(a.reminded).Rank) {
			s.tell(s.ahead(a.reminded), Notice{Evict: slices.Collect(maps.Keys(s.evicted))})
			told++
		}
	}
}

// Evicts reports whether this member knows of any eviction.
func (s *State) Evicts() bool { return len(s.evicted) > 0 }

// hearEviction ignores a member that has been evicted itself.
func (s *State) hearEviction(n *Notice) {
	if s.members != nil && !s.hasDecided() && !s.evicted[n.From.Rank] {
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
