package wire

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/allfold/allfold/coll/internal/list"
	"github.com/allfold/allfold/coll/internal/progress"
)

// closedAll allows for a deferred Close.
const closedAll = "has closed its communicators, at its end or in a panic"

// A link is the traffic with one peer.
type link struct {
	network    *Network
	rank       int
	stream     Stream     // nil before it is attached, and after the end
	direct     Direct     // the stream, if it is one
	withholder Withholder // likewise
	coalesces  bool
	credit     progress.Credit
	owed       int // credit that is due to the peer
	inOwing    list.Link[link]

	in       reader
	lastRead uint64 // the poll
	out      writer
	inWrites list.Link[link]
	receipts receipts
	unsent   error // why this process could not send the messages that it had buffered

	saidGoodbye bool // so nothing more is queued
	peerGone    bool // so nothing more is read
	ended       bool
}

func (n *Network) newLink(rank int) *link {
	l := &link{network: n, rank: rank, credit: progress.NewCredit(len(n.links)), coalesces: n.route(rank).Coalesces()}
	l.in.From, l.in.mostHeld, n.links[rank] = rank, l.credit.Available(), l
	return l
}

func (l *link) setStream(s Stream) {
	l.stream = s
	l.direct, _ = s.(Direct)
	l.withholder, _ = s.(Withholder)
}

func (l *link) attach(s Stream) {
	if l.ended || l.stream != nil || l.network.closed {
		var last [wideHeaderBytes]byte // or the peer would take this rank for dead
		s.Write([][]byte{last[:(&header{kind: goodbye}).encode(last[:])]})
		s.Close()
		return
	}
	l.setStream(s)
	l.network.ready = append(l.network.ready, l.rank)
	l.flush()
}

func (l *link) withheld() bool { return l != nil && l.withholder != nil && l.withholder.Withheld() }

// sayGoodbye queues the last frame.
func (l *link) sayGoodbye() {
	l.control(numbered(goodbye, l.in.arrived), nil)
	l.saidGoodbye = true
}

// hearGoodbye ends the link once the answer has been written. The peer waits for that.
func (l *link) hearGoodbye(arrived uint64) {
	l.receipts.confirm(arrived)
	l.lose(closedAll, false)
	l.sayGoodbye()
	l.flush()
}

func (l *link) lose(reason string, died bool) {
	if !l.peerGone {
		l.peerGone = true
		if l.receipts.missing(false) {
			l.network.engine.Detector().Undelivered(l.rank, reason)
		}
		l.network.engine.Lose(l.rank, reason, died)
	}
}

// isHangUp reports whether the peer's end of a connection was closed. A process that
// exits with bytes unread resets its connections, and under TLS it may cut a record short.
func isHangUp(err error) bool {
	reset := errors.Is(err, syscall.ECONNRESET) || errors.Is(err, wsaConnectionReset)
	return reset || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.EPIPE)
}

// A LocalError is why this process could not make a connection, through no fault of the peer.
type LocalError struct{ Err error }

func (e LocalError) Error() string { return e.Err.Error() }
func (e LocalError) Unwrap() error { return e.Err }

// end closes the link. The transfers that are open find out why from the engine.
func (l *link) end(cause error) {
	l.judge(cause)
	_, local := errors.AsType[LocalError](cause)
	switch {
	case cause == ErrLeft:
		l.lose(closedAll, false)
	case local:
		if l.receipts.sent > l.receipts.confirmed {
			l.unsent = cause
		}
		l.receipts = receipts{}
		l.lose(fmt.Sprintf("is out of reach of rank %d, which %v", l.network.engine.Rank, cause), false)
	case l.stream == nil && !os.IsTimeout(cause): // a rank says goodbye only to those it has met
		l.lose("has died or left: "+cause.Error(), false)
	case isHangUp(cause):
		l.lose("has died, or has exited without closing all its communicators, or its connection has broken", true)
	default:
		l.lose("is out of reach: "+cause.Error(), true)
	}
	if l.stream != nil {
		l.stream.Close()
	}
	l.setStream(nil)
	l.ended, l.saidGoodbye = true, true
	l.dropQueue()
}
