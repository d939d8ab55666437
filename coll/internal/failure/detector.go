package failure

import (
	"maps"
	"slices"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
)

// remembered is how many closed communicators can still say what their last calls were.
const remembered = 8

// A Detector is the part of a rank's knowledge that holds for all its communicators.
type Detector struct {
	Rank   int
	Engine Engine
	// Patience is how long a call waits before it asks after other ranks.
	Patience time.Duration
	// Died says that this rank is closing its communicators because it has failed.
	Died bool
	// NoQuorum lets any side of a partition go on.
	NoQuorum bool
	// Watchlist has the ranks that some call has waited for at length.
	Watchlist Watchlist

	open       map[uint64]*State
	closed     []*State     // the latest, oldest first
	afterClose *fault.Fault // what calls on a closed communicator fail with
	stalls     stallWatch
	stopped    bool

	lost       map[int]departure
	died       []int                        // those of lost that did
	suspected  map[int]bool                 // those of lost that may be alive
	probes     int                          // how many of lost may yet be found alive
	lastLoss   *fault.Fault                 // the latest that some call may have returned
	evicted    map[int]bool                 // by rank
	exclusions map[int]map[uint64]exclusion // by rank, and this rank's context ID

	reported    map[int]bool   // ranks whose departure some call has returned
	undelivered map[int]string // by rank: why a message did not reach it
	rejected    Address        // the sender and the context ID of the last message that was dropped
}

// find returns a communicator that is open or remembered, or nil.
func (d *Detector) find(id uint64) *State {
	if i := slices.IndexFunc(d.closed, func(s *State) bool { return s.id == id }); i >= 0 {
		return d.closed[i]
	}
	return d.open[id]
}

func (d *Detector) retire(s *State) {
	delete(d.open, s.id)
	d.closed = append(d.closed, s)
	if len(d.closed) > remembered {
		d.closed = slices.Delete(d.closed, 0, 1)
	}
}

// Stop ends the work that timers do.
func (d *Detector) Stop() {
	d.stopped = true
	d.stalls.stop()
}

// Lose records that nothing more will come from a rank. Only its communicators are troubled.
func (d *Detector) Lose(rank int, reason string, died bool) {
	set(&d.lost, rank, departure{reason, died})
	if died {
		d.died = append(d.died, rank)
	}
	for _, s := range slices.AppendSeq(slices.Clone(d.closed), maps.Values(d.open)) {
		if s.memberOf(rank) >= 0 {
			s.losses.count++
			s.changed()
		}
	}
}

// HasEvicted reports whether a rank was evicted from any communicator. Nobody should wait for it.
func (d *Detector) HasEvicted(rank int) bool { return d.evicted[rank] }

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
