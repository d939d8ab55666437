package wire

import (
	"errors"
	"syscall"
)

// A Prober is a Transport whose streams can hang up while the peer lives. That happens when the peer
// has given up on this rank during a partition, which has then healed.
type Prober interface {
	// Probe finds out whether a rank still answers, and soon calls done, without the engine's lock.
	Probe(rank int, done func(alive bool))
}

// Windows has numbers of its own, which package syscall does not match with the usual ones.
const wsaConnectionReset, wsaConnectionRefused = syscall.Errno(10054), syscall.Errno(10061)

func isRefusal(err error) bool {
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, wsaConnectionRefused)
}

// judge tells the detector if the peer may be alive, although the link ends.
func (l *link) judge(cause error) {
	if l.peerGone || cause == ErrLeft || isRefusal(cause) {
		return
	}
	n := l.network
	if !isHangUp(cause) {
		n.engine.Detector().Suspect(l.rank)
		return
	}
	prober, ok := n.route(l.rank).(Prober)
	if !ok || n.closed {
		return
	}
	n.engine.Detector().BeginProbe()
	prober.Probe(l.rank, func(alive bool) {
		defer n.Kick()
		n.engine.Lock()
		defer n.engine.Unlock()
		n.engine.Detector().EndProbe(l.rank, alive)
	})
}
