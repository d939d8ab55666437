package failure

import (
	"maps"
	"slices"

	"github.com/allfold/allfold/coll/internal/fault"
)

// A departure is why a rank will never answer.
type departure struct {
	reason string
	died   bool
}

var (
	closedInOrder = departure{"has returned, panicked or closed the communicator", false}
	closedByError = departure{"failed", true}
	byEviction    = departure{"has been evicted", true}
)

func closure(died bool) departure {
	if died {
		return closedByError
	}
	return closedInOrder
}

// losses is who has gone from one communicator: the members that have departed from it, and those that the detector has lost.
type losses struct {
	count    int // grows with each, so it is at least how many are gone
	detector *Detector
	departed map[int]departure // by rank
	died     []int             // those of departed that did
	before   *fault.Fault      // the detector's lastLoss when the communicator got its group
}

func (l *losses) of(rank int) (why departure, gone bool) {
	if why, departed := l.departed[rank]; departed {
		return why, true
	}
	why, gone = l.detector.lost[rank]
	return why, gone
}

func (l *losses) hasDied(rank int) bool {
	why, _ := l.of(rank)
	return why.died
}

// ranks returns those that are gone, sorted. Some may be no members.
func (l *losses) ranks() []int {
	ranks := slices.AppendSeq(slices.Collect(maps.Keys(l.departed)), maps.Keys(l.detector.lost))
	slices.Sort(ranks)
	return ranks
}

// cannotGoOn reports whether a rank is known to have died, or to have closed the communicator.
func (l *losses) cannotGoOn(rank int) bool {
	if why, departed := l.departed[rank]; departed && why != byEviction {
		return true
	}
	_, lost := l.detector.lost[rank]
	return lost && !l.detector.suspected[rank]
}

// suspects returns the ranks that are gone, but may be alive.
func (l *losses) suspects() []int { return slices.DeleteFunc(l.ranks(), l.cannotGoOn) }

func (s *State) depart(rank int, why departure) {
	if s.HasLeft(rank) {
		return
	}
	l := &s.losses
	l.count++
	set(&l.departed, rank, why)
	if why.died {
		l.died = append(l.died, rank)
	}
	s.changed()
}

// noteLoss records that some call is about to return a loss.
func (s *State) noteLoss(f *fault.Fault) *fault.Fault {
	s.detector.lastLoss = f
	if !s.medium.reliable() { // Delivery is asked for only where messages can be lost
		for _, rank := range f.Ranks {
			set(&s.detector.reported, rank, true)
		}
	}
	return f
}

func (why departure) of(rank int) *fault.Fault {
	return fault.New(fault.PeerLost, []int{rank}, "rank %d %s", rank, why.reason)
}

// Troubled reports whether s is revoked, or has lost a member.
func (s *State) Troubled() bool { return s.losses.count != 0 || s.Revoked() != nil }

// Gone returns why a rank will never act, or nil.
func (s *State) Gone(rank int) *fault.Fault {
	if why, gone := s.losses.of(rank); gone {
		return s.noteLoss(why.of(rank))
	}
	return nil
}

// Left returns the fault of a rank that is known to have closed s, though it has not said so.
func (s *State) Left(rank int) *fault.Fault { return s.noteLoss(closedInOrder.of(rank)) }

// HasLeft reports whether Gone would return a fault.
func (s *State) HasLeft(rank int) bool {
	_, gone := s.losses.of(rank)
	return gone
}
