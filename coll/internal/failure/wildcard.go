package failure

import (
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
)

// DialTime is how long a receive from any source waits before it dials a witness, if it is connected to none.
const DialTime = 400 * time.Millisecond

const anyRank = -1

// A Wildcard supervises a communicator's receives from any source. Those fail when a peer dies, or all have left.
// Watching every peer for that would take p² notices and connections. Deaths show on the connections that
// there are, and one witness, a peer that is still there, proves that not all have left.
type Wildcard struct {
	state        *State
	first, count int // the members that are peers

	witness   *Address  // or nil
	listedAt  uint64    // one more than the Watchlist's cleared, when the connected peers were put on it
	firstMiss time.Time // of a probe, since one last found a message
}

func (w *Wildcard) peers() []Address { return w.state.members[w.first:][:w.count] }

// NobodyLeft returns a fault once all the other peers have left, or one has died: it may have been the one to send.
func (w *Wildcard) NobodyLeft() *fault.Fault {
	s := w.state
	for _, dead := range [...][]int{s.losses.died, s.detector.died} {
		for _, rank := range dead {
			member := s.memberOf(rank)
			isPeer := w.first <= member && member < w.first+w.count
			if isPeer && s.losses.hasDied(rank) {
				return s.Gone(rank)
			}
		}
	}
	if s.losses.count < w.count-1 {
		return nil
	}
	var gone []int
	for _, m := range w.peers() {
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

// Inquire is for a receive that has lasted. It returns how many notices it has sent.
func (w *Wildcard) Inquire(mayDial bool) (notices int) {
	list := &w.state.detector.Watchlist
	if w.listedAt != list.cleared+1 {
		w.listedAt = list.cleared + 1
		w.forConnectedPeers(list.add)
	}
	return w.KeepWitness(mayDial)
}

// Missed is Inquiries.Missed for a probe of any source.
func (w *Wildcard) Missed() {
	if !w.state.Inquiries.isDue(anyRank) {
		return
	}
	if w.firstMiss.IsZero() {
		w.firstMiss = time.Now()
	}
	w.KeepWitness(time.Since(w.firstMiss) >= DialTime)
	w.forConnectedPeers(w.state.detector.Engine.Check)
}

// Found is for a probe that has found a message.
func (w *Wildcard) Found() { w.firstMiss = time.Time{} }

// forConnectedPeers visits the peers that may die without a word, and can be checked without dialling.
func (w *Wildcard) forConnectedPeers(visit func(rank int)) {
	if w.state.medium.reliable() {
		return
	}
	for _, peer := range w.peers() {
		if w.state.detector.Engine.Connected(peer.Rank) {
			visit(peer.Rank)
		}
	}
}

// KeepWitness watches another peer if the last has left. It returns how many notices that took.
func (w *Wildcard) KeepWitness(mayDial bool) (notices int) {
	for _, peer := range w.state.medium.witnesses(w, mayDial) {
		notices += w.state.Inquiries.Watch(peer)
	}
	return notices
}

// replaceWitness returns nothing while the witness is there. Otherwise it returns one more peer than
// have left as witnesses, so a search through all takes log p rounds.
func (w *Wildcard) replaceWitness(mayDial bool) []Address {
	s := w.state
	if w.witness != nil && !s.HasLeft(w.witness.Rank) {
		return nil
	}
	var connected, others []Address
	peers, wanted := w.peers(), 1
	for i := range peers {
		switch peer := peers[(s.member+i)%len(peers)]; {
		case peer == s.Address():
		case s.HasLeft(peer.Rank):
			if s.Inquiries.watched[peer.Rank] {
				wanted++
			}
		case s.detector.Engine.Connected(peer.Rank):
			connected = append(connected, peer)
		default:
			others = append(others, peer)
		}
	}
	if connected == nil && mayDial {
		connected = others
	}
	if connected == nil {
		return nil
	}
	w.witness = new(connected[0])
	return connected[:min(wanted, len(connected))]
}
