package wire

import (
	"encoding/json"
	"slices"

	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/list"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/transport/inproc"
)

// A Network is the progress.Network of a process.
type Network struct {
	engine     *progress.Engine
	transports []Transport
	route      func(rank int) Transport
	loopback   *inproc.Network // nil until the rank sends to itself

	links   []*link         // by rank; nil until there is traffic
	writing list.List[link] // those with frames queued
	owing   list.List[link] // those that hold back credit
	ready   []int           // ranks to read from at the next poll
	polls   uint64
	closed  bool

	awaiter      Awaiter // the transport that is one, or nil
	sources      []int   // for its answer
	wildExtracts int     // since the last Poll

	parts [][]byte          // for gathering
	head  [headerBytes]byte // for injectLong; a local one would escape
}

// NewNetwork becomes the engine's network. route says which of the transports reaches a rank.
func NewNetwork(engine *progress.Engine, size int, transports []Transport, route func(rank int) Transport) *Network {
	n := &Network{engine: engine, transports: transports, route: route, links: make([]*link, size), polls: 1}
	engine.Lock() // a transport may kick before its Start has returned
	defer engine.Unlock()
	engine.Network = n
	for _, t := range transports {
		if awaiter, ok := t.(Awaiter); ok {
			n.awaiter = awaiter
		}
		t.Start(n)
	}
	return n
}

// link returns the link to a rank. A new one connects.
func (n *Network) link(rank int) *link {
	if n.links[rank] == nil {
		n.newLink(rank).setStream(n.route(rank).Connect(rank))
	}
	return n.links[rank]
}

func (n *Network) self() *inproc.Network {
	if n.loopback == nil {
		n.loopback = inproc.NewLoopback(n.engine, len(n.links))
	}
	return n.loopback
}

func (n *Network) Attach(rank int, open func() (Stream, error)) {
	defer n.Kick()
	n.engine.Lock()
	defer n.engine.Unlock()
	l := n.links[rank]
	if l == nil {
		l = n.newLink(rank)
	}
	if s, err := open(); err != nil {
		l.end(err)
	} else {
		l.attach(s)
	}
}

func (n *Network) Kick() { n.engine.Kick() }

func (n *Network) Send(t *progress.Transfer) {
	if t.To.Rank == n.engine.Rank {
		n.self().Send(t)
	} else {
		n.link(t.To.Rank).send(t)
	}
}

func (n *Network) Tell(rank int, message *failure.Notice) {
	switch {
	case n.closed:
	case rank == n.engine.Rank:
		n.self().Tell(rank, message)
	default:
		text, _ := json.Marshal(message) // plain data always encodes
		n.link(rank).control(header{kind: notice}, text)
	}
}

func (n *Network) Wake(a failure.Address) {
	n.link(a.Rank).control(header{kind: wake, context: a.Context}, nil)
}

func (n *Network) Poll(idle bool) (moved bool) {
	if n.closed {
		return false
	}
	n.polls++
	n.wildExtracts = 0
	if n.writing.First() != nil || idle && n.owing.First() != nil {
		moved = n.flush(idle)
	}
	ready := n.ready
	for _, t := range n.transports {
		ready = t.Ready(ready)
	}
	n.ready = ready[:0]
	for _, rank := range ready {
		if l := n.link(rank); l.lastRead != n.polls {
			l.lastRead = n.polls
			some, more := l.read()
			moved = moved || some
			if more {
				n.ready = append(n.ready, rank)
			}
		}
	}
	if n.loopback != nil {
		moved = n.loopback.Poll(idle) || moved
	}
	return moved
}

func (n *Network) flush(idle bool) (moved bool) {
	for l := n.owing.First(); l != nil && idle; l = n.owing.First() {
		l.enqueueCredit()
		l.flushSoon()
	}
	for l := range n.writing.All {
		moved = l.flush() || idle && l.bufferQueued() || moved
	}
	return moved
}

func (n *Network) Arm() bool {
	if n.closed {
		return true
	}
	if n.flush(true) || len(n.ready) > 0 || n.loopback != nil && !n.loopback.Arm() {
		return false
	}
	for _, t := range n.transports {
		if !t.Arm() {
			return false
		}
	}
	return true
}

func (n *Network) Withheld(rank int) bool {
	if rank == match.Any {
		return slices.ContainsFunc(n.links, (*link).withheld)
	}
	return n.links[rank].withheld()
}

// Check makes a link only to dial: each one costs a goodbye.
func (n *Network) Check(rank int) {
	if n.closed || rank == n.engine.Rank {
		return
	}
	if n.links[rank] == nil && !n.dials(rank) || n.link(rank).stream != nil {
		n.route(rank).Check(rank)
	}
}

func (n *Network) Connected(rank int) bool {
	return rank == n.engine.Rank || n.links[rank] != nil || !n.dials(rank)
}

func (n *Network) dials(rank int) bool {
	_, dials := n.route(rank).(Dialer)
	return dials
}
