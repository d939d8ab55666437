package tcp

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/allfold/allfold/coll/internal/transport/wire"
)

// A Transport connects to a peer when there is first something to say to it.
type Transport struct {
	*poller
	security  *Security
	listener  *Listener
	rank      int
	addresses []string // by rank
	host      wire.Host
	started   chan struct{} // closed once there is a host
	// Fail is told, without the engine's lock, when a connection fails through no fault of the peer. Set it before Start.
	Fail func(error)

	ctx     context.Context
	cancel  func()
	workers sync.WaitGroup

	mu    sync.Mutex
	peers map[int]state
}

type state int

const (
	dialing state = iota + 1
	connected
)

// A hello opens a connection between two ranks. The answer is whether to keep it.
type hello struct{ From, To int }

// NewTransport takes over a listener, whose address is addresses[rank]. It answers handshakes from now on.
func NewTransport(listener *Listener, rank int, addresses []string) (*Transport, error) {
	p, err := newPoller(listener.security)
	if err != nil {
		return nil, err
	}
	t := &Transport{poller: p, security: listener.security, listener: listener, rank: rank, addresses: addresses, peers: map[int]state{}, started: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	Serve(listener, t.accept, func(err error) {
		if t.awaitStart() {
			t.Fail(fmt.Errorf("cannot accept a connection: %w", err))
		}
	})
	return t, nil
}

func (t *Transport) Start(host wire.Host) {
	t.host = host
	t.start(host, &t.workers)
	close(t.started)
}

// awaitStart reports whether Start has come before Close.
func (t *Transport) awaitStart() bool {
	select {
	case <-t.started:
		return true
	case <-t.ctx.Done():
		return false
	}
}

// accept keeps or rejects a peer's connection. When two ranks dial each other at once, the lower one's connection stays.
func (t *Transport) accept(conn net.Conn, h hello) {
	if !t.awaitStart() {
		conn.Close()
		return
	}
	t.mu.Lock()
	known := h.To == t.rank && h.From >= 0 && h.From < len(t.addresses) && h.From != t.rank
	unconnected := t.peers[h.From] == 0
	winsRace := t.peers[h.From] == dialing && h.From < t.rank
	keep := known && (unconnected || winsRace)
	if keep {
		t.peers[h.From] = connected
	}
	t.mu.Unlock()
	err := SendJSON(conn, keep)
	if keep {
		t.attach(h.From, conn, err)
	} else {
		conn.Close()
	}
}

// attach gives the host a connection, or the error that prevented one. With an error, conn may be nil.
func (t *Transport) attach(rank int, conn net.Conn, err error) {
	var fd int
	if err == nil {
		fd, err = outlastShortage(func() (int, error) { return t.claim(conn) })
	}
	outOfPorts := errors.Is(err, syscall.EADDRNOTAVAIL)
	if IsShortage(err) || outOfPorts || errors.Is(err, errCertificate) {
		err = wire.LocalError{Err: fmt.Errorf("cannot connect to rank %d: %w", rank, explainShortage(err))}
		t.Fail(err)
	}
	t.host.Attach(rank, func() (s wire.Stream, _ error) {
		if err == nil {
			limitUnacknowledged(underlying(conn), 0)
			s, err = t.adopt(rank, conn, fd, &t.workers)
		}
		if err != nil && conn != nil {
			underlying(conn).Close()
		}
		return s, err
	})
}

// advance moves a peer from one state to the next, if it is in the first.
func (t *Transport) advance(rank int, from, to state) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.peers[rank] != from {
		return false
	}
	t.peers[rank] = to
	return true
}

func (t *Transport) Connect(rank int) wire.Stream {
	if t.advance(rank, 0, dialing) {
		t.workers.Go(func() {
			conn, err := t.dial(rank)
			if t.advance(rank, dialing, connected) {
				t.attach(rank, conn, err)
			} else if err == nil { // the peer's connection has won
				conn.Close()
			}
		})
	}
	return nil
}

const (
	// An attempt to reach a host is short, so that neither the kernel's limit on SYNs nor their backoff counts.
	shortestAttempt, longestAttempt = time.Second, 6 * time.Second
	// An attempt is repeated after unreachablePause if the host has not answered, and after rejectedPause if it has.
	unreachablePause, rejectedPause = 100 * time.Millisecond, 5 * time.Millisecond
)

var errRejected = errors.New("it accepted no connection")

// dial goes on until it has a connection, or the peer's has won, or the peer is gone, or its host has been silent for PeerTimeout.
func (t *Transport) dial(rank int) (net.Conn, error) {
	timeout := t.security.PeerTimeout
	heard := time.Now()
	var rejected time.Duration // counts only pauses, since a handshake with a stopped rank may take any time
	for rejected < timeout && t.advance(rank, dialing, dialing) {
		left := timeout - time.Since(heard)
		conn, err := t.greet(rank, min(max(left, shortestAttempt), longestAttempt))
		op, _ := errors.AsType[*net.OpError](err)
		switch {
		case err == nil:
			return conn, nil
		case errors.Is(err, errBacklog):
			heard = time.Now()
			rejected = 0
		case isUnreachable(err) && time.Since(heard) >= timeout:
			return nil, silenceError{timeout, err}
		case isUnreachable(err):
			time.Sleep(unreachablePause)
		case op != nil && op.Op == "dial" || errors.Is(err, ErrRefused):
			return nil, err
		default: // pushed out by strangers, or the peer is dialling too, or is just closing
			heard = time.Now()
			rejected += rejectedPause
			time.Sleep(rejectedPause)
		}
	}
	return nil, errRejected
}

// greet makes one attempt at a connection that the peer keeps.
func (t *Transport) greet(rank int, limit time.Duration) (net.Conn, error) {
	conn, err := t.security.dialWithin(t.ctx, t.addresses[rank], limit)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(t.ctx, func() { conn.Close() })
	keep := false
	err = SendJSON(conn, hello{t.rank, rank})
	if err == nil {
		keep, err = ReceiveJSON[bool](conn)
	}
	if stop() && keep {
		return conn, nil
	}
	conn.Close()
	return nil, cmp.Or(err, errRejected)
}

func (t *Transport) Check(rank int) { t.check(rank) }
func (*Transport) Dials()           {}
func (*Transport) Coalesces() bool  { return true }

// A carrier is the connection beneath TLS. After the handshake it can be switched to one that never blocks.
type carrier struct {
	net.Conn
	switched io.ReadWriter
}

func (c *carrier) Read(p []byte) (int, error) {
	return cmp.Or[io.ReadWriter](c.switched, c.Conn).Read(p)
}
func (c *carrier) Write(p []byte) (int, error) {
	return cmp.Or[io.ReadWriter](c.switched, c.Conn).Write(p)
}

func underlying(conn net.Conn) *net.TCPConn {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn().(*carrier).Conn
	}
	return conn.(*net.TCPConn)
}

func (t *Transport) Close() error {
	t.cancel()
	t.stop()
	err := t.listener.Close()
	t.workers.Wait()
	t.close()
	return err
}
