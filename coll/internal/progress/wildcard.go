package progress

import (
	"time"

	"github.com/allfold/allfold/coll/internal/failure"
)

// A receive from any source fails when a peer dies, or all have left. Watching every peer
// for that would take p² notices and connections. Deaths show on the connections that
// there are, and one witness, a peer that is still there, proves that not all have left.

// dialTime is how long such a receive waits before it dials a witness, if it is connected to none.
const dialTime = 400 * time.Millisecond

type wildcard struct {
	witness   int           // one more than its rank
	suspected uint64        // one more than the supervisor's emptied, when the peers became suspects
	firstMiss time.Duration // of TryProbe, since it last found a message
}

func (c *Context) connectedPeers(yield func(rank int) bool) {
	if c.Shared != nil { // goroutines say when they die
		return
	}
	for _, peer := range c.peers() {
		if c.engine.Network.Connected(peer.Rank) && !yield(peer.Rank) {
			return
		}
	}
}

func (c *Context) suspectPeers() {
	if e := c.engine; c.wildcard.suspected != e.emptied+1 {
		c.wildcard.suspected = e.emptied + 1
		for rank := range c.connectedPeers {
			e.suspect(rank)
		}
	}
}

// keepWitness watches another peer if the last has left. It returns how many notices that took.
func (c *Context) keepWitness(mayDial bool) (notices int) {
	var witnesses []failure.Address
	if c.Shared != nil {
		witnesses = c.Decisive(c.FirstPeer, c.Peers)
	} else if w := &c.wildcard; w.witness == 0 || c.HasLeft(w.witness-1) {
		if witnesses = c.nextWitnesses(mayDial); len(witnesses) > 0 {
			w.witness = witnesses[0].Rank + 1
		}
	}
	for _, peer := range witnesses {
		notices += c.watch(peer)
	}
	return notices
}

// nextWitnesses returns one more than the witnesses that have left, so a search through all takes log p rounds.
func (c *Context) nextWitnesses(mayDial bool) []failure.Address {
	var connected, others []failure.Address
	peers, wanted := c.peers(), 1
	for i := range peers {
		switch peer := peers[(c.Member+i)%len(peers)]; {
		case peer == c.Address():
		case c.HasLeft(peer.Rank):
			if c.Watches(peer.Rank) {
				wanted++
			}
		case c.engine.Network.Connected(peer.Rank):
			connected = append(connected, peer)
		default:
			others = append(others, peer)
		}
	}
	if connected == nil && mayDial {
		connected = others
	}
	return connected[:min(wanted, len(connected))]
}
