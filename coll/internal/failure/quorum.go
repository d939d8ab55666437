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
	for _, s := range d.open {
		s.changed()
	}
}

// rivals returns the ranks that may be going on elsewhere, if they deny the coordinator its quorum. Otherwise it returns nil.
func (a *agreement) rivals() []int {
	s := a.state
	if s.medium.reliable() || s.detector.NoQuorum {
		return nil
	}
	var ours, theirs []int
	for member, m := range s.members {
		switch {
		case member == s.member || a.takesPart(m.Rank):
			ours = append(ours, m.Rank)
		case !a.ended[m.Rank] && !s.losses.cannotGoOn(m.Rank):
			theirs = append(theirs, m.Rank)
		}
	}
	slices.Sort(theirs)
	winsTie := len(ours) == len(theirs) && slices.Min(ours) < theirs[0]
	if len(ours) > len(theirs) || winsTie {
		return nil
	}
	return theirs
}

// An exclusion is a decision that has left a process out. It outlives its communicator, since that process may ask at
// any time, and would count one that has closed to go on elsewhere as ended.
type exclusion struct {
	decision *Proposal
	context  uint64 // of the process that is left out
}

// recordExclusions notes the members of s that a decision goes on without.
func (d *Detector) recordExclusions(s *State, decision *Proposal) {
	if s.medium.reliable() || decision.Rivals != nil {
		return
	}
	for member, m := range s.members {
		if member != s.member && !decision.includes(member) {
			byID := d.exclusions[m.Rank]
			set(&byID, s.id, exclusion{decision, m.Context})
			set(&d.exclusions, m.Rank, byID)
		}
	}
}

// tellIfLeftOut precedes any report to a rank about communicator id.
func (d *Detector) tellIfLeftOut(rank int, id uint64) {
	if x, leftOut := d.exclusions[rank][id]; leftOut {
		d.Engine.Tell(rank, &Notice{From: Address{d.Rank, id}, To: x.context, Step: &Step{Kind: decide, Proposal: x.decision}})
	}
}

// noQuorum returns the fault of a side that must not go on.
func noQuorum(rivals []int) *fault.Fault {
	return fault.New(fault.PeerLost, rivals, "no quorum: %s may be alive and going on as the job; "+
		"that takes most of the ranks not known to be dead, or half with the lowest (ALLFOLD_QUORUM=false lets any side go on)", fault.List(rivals))
}
