// Package inproc carries messages within one address space: between goroutine
// ranks, and from a process to itself.
//
// A short message is copied into the receiver's inbox, as far as credit allows. Any
// other goes by rendezvous: the receiver copies it straight from the sender's buffer.
package inproc

import (
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/list"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// A Network is the progress.Network of one rank.
type Network struct {
	inbox
	engine    *progress.Engine
	all       []*Network // by rank, less first
	first     int
	worldSize int

	peers      map[int]*peer
	lastPeer   *peer
	headAtSend uint32 // of its inbox, at the last eager send
	spare      []*message

	copying   list.List[rendezvous] // accepted, and too long to copy in one go
	helping   list.List[rendezvous] // sends of that kind
	awaiting  []*peer               // those with sends that could be buffered
	idlePolls int
	_         [line]byte
}

// A peer is the state of the traffic with one rank.
type peer struct {
	*Network
	rank       int
	credit     progress.Credit
	bufferable list.List[rendezvous]
	listed     bool // in awaiting
}

// Connect gives each engine of a world of goroutines its Network.
func Connect(engines []*progress.Engine) {
	all := make([]*Network, len(engines))
	var cells []packet
	if !engines[0].Oversubscribed {
		const pageAligned = 32 << 10 // the runtime puts a header before shorter objects
		cells = make([]packet, max(len(engines)*ringCells, pageAligned/line))
	}
	for rank, e := range engines {
		all[rank] = &Network{engine: e, all: all, worldSize: len(engines)}
		e.Network = all[rank]
		if cells != nil {
			all[rank].ring = cells[rank*ringCells:][:ringCells]
		}
	}
}

// NewLoopback returns a Network that reaches only the engine's own rank.
func NewLoopback(e *progress.Engine, worldSize int) *Network {
	n := &Network{engine: e, first: e.Rank, worldSize: worldSize}
	n.all = []*Network{n}
	return n
}

func (n *Network) peer(rank int) *peer {
	if p := n.lastPeer; p != nil && p.rank == rank {
		return p
	}
	n.lastPeer = n.peers[rank]
	if n.lastPeer == nil {
		if n.peers == nil {
			n.peers = map[int]*peer{}
		}
		n.lastPeer = &peer{Network: n.all[rank-n.first], rank: rank, credit: progress.NewCredit(n.worldSize)}
		n.peers[rank] = n.lastPeer
	}
	return n.lastPeer
}

// post publishes a slot of another rank's inbox.
func (n *Network) post(to *Network, s slot) {
	if to.publish(s) {
		n.engine.KickPeer(to.engine)
	}
}

func (n *Network) Send(t *progress.Transfer) {
	if !t.Synchronous && n.Inject(t) {
		t.Complete()
	} else {
		n.sendRTS(n.peer(t.To.Rank), t)
	}
}

// Tell always kicks: a goroutine rank that makes no calls is not polled otherwise.
func (n *Network) Tell(rank int, message *failure.Notice) {
	to := n.all[rank-n.first]
	s := to.enqueue(message)
	s.kind = notice
	to.publish(s)
	to.engine.Kick()
}

func (n *Network) Wake(a failure.Address) {
	to := n.all[a.Rank-n.first]
	s := to.claim()
	s.kind, s.context = wake, a.Context
	n.post(to, s)
}

func (n *Network) Poll(idle bool) (moved bool) {
	if n.ready() {
		moved = n.readInbox()
	}
	if r := n.copying.First(); r != nil {
		r.receivePiece()
		return true
	}
	if r := n.helping.First(); r != nil {
		r.sendPiece()
		return true
	}
	if moved {
		n.idlePolls = 0
	} else if idle && len(n.awaiting) > 0 {
		n.idlePolls++
		return n.bufferOne(n.idlePolls * bytesPerIdlePoll)
	}
	return moved
}

func (n *Network) readInbox() (moved bool) {
	for count, drained := 0, n.engine.Drained(); count < ringCells+len(n.taken) && drained == n.engine.Drained(); count++ {
		p, message := n.read()
		if p == nil {
			break
		}
		switch p.kind {
		case eager:
			n.receiveEager(p)
		case rts:
			cache.WillFill(p.rendezvous, rendezvousBytes)
			n.engine.Deliver(p.context, &p.rendezvous.Message)
		case cts:
			p.rendezvous.help(n)
		case done:
			p.rendezvous.complete()
		case credit:
			n.refund(n.peer(int(p.from)), p.total)
		case wake:
			n.engine.Wake(p.context)
		case notice:
			n.engine.Hear(message)
			continue
		}
		moved = true
	}
	return moved
}

func (n *Network) Arm() bool {
	if n.copying.First() != nil || n.bufferOne(threshold.Buffered) {
		return false
	}
	n.armed.Store(true)
	return !n.ready()
}

// Withheld is false: an inbox has room for everything.
func (*Network) Withheld(int) bool { return false }

// Check has nothing to find out: a goroutine that ends closes its contexts.
func (*Network) Check(int) {}

func (*Network) Connected(int) bool { return true }

// release returns the credit of a buffered message.
func (n *Network) release(from, bytes int) {
	p := n.peer(from)
	if amount := p.credit.Release(bytes); amount > 0 {
		s := p.claim()
		s.kind, s.from, s.total = credit, int32(n.engine.Rank), amount
		n.post(p.Network, s)
	}
}
