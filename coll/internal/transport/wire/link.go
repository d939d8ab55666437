package wire

import (
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
)

// A link is the traffic with one peer.
//
// Whoever holds reading may take mu. Only reading is held across calls into package progress.
type link struct {
	network *Network
	rank    int

	reading sync.Mutex
	in      reader

	mu       sync.Mutex
	out      writer
	incoming map[uint32]*message // cleared, and not yet complete
	spare    []*message
	backlog  atomic.Bool // out has something to write
	leaving  bool

	stream Stream // guarded by both locks; nil before and after
	ended  bool   // likewise
}

func newLink(n *Network, rank int) *link {
	l := &link{network: n, rank: rank, incoming: map[uint32]*message{}}
	l.out = writer{credit: n.window, awaiting: map[uint32]*sending{}}
	return l
}

func (l *link) attach(s Stream) {
	l.reading.Lock()
	defer l.reading.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended || l.stream != nil || l.network.closed.Load() {
		var last [headerBytes]byte // or the peer would take this rank for dead
		(&header{kind: goodbye}).encode(&last)
		s.Write(last[:], nil)
		s.Close()
		return
	}
	l.stream = s
	l.flush()
}

func (l *link) poll() (moved bool) {
	if l.reading.TryLock() {
		moved = l.read()
		l.reading.Unlock()
	}
	if l.backlog.Load() && l.mu.TryLock() {
		moved = l.flush() || moved
		l.mu.Unlock()
	}
	return moved
}

// leave says goodbye once, and reports whether the peer has yet to take that.
func (l *link) leave() (open bool) {
	l.mu.Lock()
	first, open := !l.leaving, !l.ended
	l.leaving = true
	l.mu.Unlock()
	if first && open {
		l.network.endpoint.Farewell(l.rank)
		l.control(header{kind: goodbye}, nil)
	}
	return open
}

func (l *link) shut(cause error) {
	l.reading.Lock()
	defer l.reading.Unlock()
	l.end(cause)
}

// end closes the link: in good order if cause is nil. l.reading is held.
func (l *link) end(cause error) {
	l.mu.Lock()
	if l.stream != nil {
		l.stream.Close()
	}
	already, neverMet := l.ended, l.stream == nil
	l.stream, l.ended, l.out = nil, true, writer{}
	l.backlog.Store(false)
	l.mu.Unlock()
	switch {
	case already:
	case cause == nil:
		l.network.endpoint.Lose(l.rank, "has closed its communicators", false)
	case neverMet && !os.IsTimeout(cause): // a rank says goodbye only to those it has met
		l.network.endpoint.Lose(l.rank, "has died or left: "+cause.Error(), false)
	case errors.Is(cause, io.EOF):
		l.network.endpoint.Lose(l.rank, "has died, or its connection has", true)
	default:
		l.network.endpoint.Lose(l.rank, "is out of reach: "+cause.Error(), true)
	}
}
