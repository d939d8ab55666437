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
)

func closure(died bool) departure {
	if died {
		return closedByError
	}
	return closedInOrder
}

// A Detector is the part of a rank's knowledge that holds for all its communicators.
type Detector struct {
	Rank int
	// Tell sends a notice, in order with all else that goes to that rank.
	Tell func(rank int, n *Notice)
	// Died says that this rank is closing its communicators because it has failed.
	Died bool
	// NoQuorum lets any side of a partition go on.
	NoQuorum bool

	lost        map[int]departure
	died        []int          // those of lost that did
	suspected   map[int]bool   // those of lost that may be alive
	probes      int            // how many of lost may yet be found alive
	lastLoss    *fault.Fault   // the latest that some call may have returned
	afterClose  *fault.Fault   // what calls on a closed communicator fail with
	closed      []*State       // the latest, oldest first
	reported    map[int]bool   // ranks whose departure some call has returned
	evicted     map[int]bool   // by rank
	undelivered map[int]string // by rank: why a message did not reach it
	rejected    Address        // the sender and the context ID of the last message that was dropped
}

// Lose records that nothing more will come from a rank.
func (d *Detector) Lose(rank int, reason string, died bool) {
	if set(&d.lost, rank, departure{reason, died}); died {
		d.died = append(d.died, rank)
	}
	for _, s := range d.closed {
		if s.floods() {
			s.changed()
		}
	}
}

// Undelivered records that a send has succeeded, and its message may not have arrived.
func (d *Detector) Undelivered(rank int, reason string) { set(&d.undelivered, rank, reason) }

// Delivery returns an error if messages were lost to a rank, and no call has said that it is gone.
func (d *Detector) Delivery() *fault.Fault {
	ranks := slices.DeleteFunc(slices.Sorted(maps.Keys(d.undelivered)), func(rank int) bool { return d.reported[rank] || d.evicted[rank] })
	if len(ranks) == 0 {
		return nil
	}
	return fault.New(fault.PeerLost, ranks, "Close: messages to %s may not have arrived: rank %d %s", fault.List(ranks), ranks[0], d.undelivered[ranks[0]])
}

func (s *State) blame(rank int, why departure) *fault.Fault {
	return s.noteLoss(fault.New(fault.PeerLost, []int{rank}, "rank %d %s", rank, why.reason))
}

// noteLoss records that some call is about to return a loss.
func (s *State) noteLoss(f *fault.Fault) *fault.Fault {
	s.detector.lastLoss = f
	for i := 0; i < len(f.Ranks) && s.shared == nil; i++ { // only a process asks for Delivery
		set(&s.detector.reported, f.Ranks[i], true)
	}
	return f
}

// Troubled reports whether s is revoked, or may have lost a member.
func (s *State) Troubled() bool {
	return len(s.departed)|len(s.detector.lost) != 0 || s.Revoked() != nil
}

func (s *State) departure(rank int) (why departure, gone bool) {
	if why, gone = s.departed[rank]; !gone {
		why, gone = s.detector.lost[rank]
	}
	return why, gone
}

// departures is at least how many members are gone, and grows with each.
func (s *State) departures() int { return len(s.departed) + len(s.detector.lost) }

func (s *State) hasDied(rank int) bool {
	why, _ := s.departure(rank)
	return why.died
}

func (s *State) depart(rank int, why departure) {
	if _, known := s.departure(rank); !known {
		if set(&s.departed, rank, why); why.died {
			s.died = append(s.died, rank)
		}
		s.changed()
	}
}

// Gone returns why a rank will never act, or nil.
func (s *State) Gone(rank int) *fault.Fault {
	if why, gone := s.departure(rank); gone {
		return s.blame(rank, why)
	}
	return nil
}

// Left returns the fault of a rank that is known to have closed s, though it has not said so.
func (s *State) Left(rank int) *fault.Fault { return s.blame(rank, closedInOrder) }

// HasLeft reports whether Gone would return a fault.
func (s *State) HasLeft(rank int) bool {
	_, gone := s.departure(rank)
	return gone
}

// NobodyLeft fails a receive from any of so many members, from first on, once all
// the others have left, or one has died: it may have been the one to send.
func (s *State) NobodyLeft(first, count int) *fault.Fault {
	for _, dead := range [...][]int{s.died, s.detector.died} {
		for _, rank := range dead {
			if member := s.memberOf(rank); first <= member && member < first+count && s.hasDied(rank) {
				return s.Gone(rank)
			}
		}
	}
	if s.departures() < count-1 {
		return nil
	}
	var gone []int
	for _, m := range s.members[first:][:count] {
		if s.HasLeft(m.Rank) {
			gone = append(gone, m.Rank)
		} else if m.Rank != s.detector.Rank {
			return nil
		}
	}
	if gone == nil {
		return nil
	}
	return s.noteLoss(fault.New(fault.PeerLost, gone, "nobody is left to send: %s returned, panicked or closed the communicator", fault.List(gone)))
}
