package failure

import (
	"slices"

	"github.com/allfold/allfold/coll/internal/fault"
)

// A process that is silent or evicted may be alive, and in an agreement of its own. So a coordinator needs
// a quorum: most of the members that are not known to have ended, or half of them with the lowest rank.
// Two sides cannot both have one, since each counts the other against itself.
// Goroutines need none, since they share one decision.

// Suspect records that a rank is being lost without proof that it has ended.
func (d *Detector) Suspect(rank int) { set(&d.suspected, rank, true) }

// BeginProbe holds up agreements until EndProbe. A rank has hung up, which it also does when it gives up on this one.
func (d *Detector) BeginProbe() { d.probes++ }

// EndProbe follows BeginProbe.
func (d *Detector) EndProbe(rank int, alive bool) {
	d.probes--
	if alive {
		d.Suspect(rank)
	}
}

// cannotGoOn reports whether a rank is known to have died, or to have closed s.
func (s *State) cannotGoOn(rank int) bool {
	if why, departed := s.departed[rank]; departed && why != evicted {
		return true
	}
	_, lost := s.detector.lost[rank]
	return lost && !s.detector.suspected[rank]
}

// suspects returns the ranks that are gone, but may be alive.
func (s *State) suspects() []int { return slices.DeleteFunc(s.goneRanks(), s.cannotGoOn) }

// rivals returns the ranks that may be going on elsewhere, if they deny the coordinator its quorum. Otherwise it returns nil.
func (a *Agreement) rivals() []int {
	s := a.state
	if s.shared != nil || s.detector.NoQuorum {
		return nil
	}
	var ours, theirs []int
	for member, m := range s.members {
		switch {
		case member == s.member || a.takesPart(m.Rank):
			ours = append(ours, m.Rank)
		case !a.ended[m.Rank] && !s.cannotGoOn(m.Rank):
			theirs = append(theirs, m.Rank)
		}
	}
	slices.Sort(theirs)
	if len(ours) > len(theirs) || len(ours) == len(theirs) && slices.Min(ours) < theirs[0] {
		return nil
	}
	return theirs
}

// tellIfLeftOut precedes a report, since a process that has closed s to go on elsewhere
// must not pass for one that has ended. s may be nil.
func (s *State) tellIfLeftOut(to Address) {
	if s == nil || s.shared != nil || !s.hasDecided() {
		return
	}
	decision := s.agreement.decision
	if decision.Rivals == nil && !decision.includes(s.memberOf(to.Rank)) {
		s.agreement.tell(to, Step{Kind: decide, Proposal: decision})
	}
}

// noQuorum returns the fault of a side that must not go on.
func noQuorum(rivals []int) *fault.Fault {
	return fault.New(fault.PeerLost, rivals, "no quorum: %s may be alive and going on as the job; "+
		"that takes most of the ranks not known to be dead, or half with the lowest (ALLFOLD_QUORUM=false lets any side go on)", fault.List(rivals))
}
