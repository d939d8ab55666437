package tcp

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"
)

// A Listener accepts connections that prove the job's token.
type Listener struct {
	net.Listener
	security *Security
	handlers sync.WaitGroup

	mu       sync.Mutex
	unproven []net.Conn // a ring: strangers can only push out the oldest
	next     int
	refusal  error // the latest
}

// Listen opens a port for a job of so many ranks.
func (s *Security) Listen(address string, ranks int) (*Listener, error) {
	const strangers = 256
	l, err := net.Listen("tcp", address)
	return &Listener{Listener: l, security: s, unproven: make([]net.Conn, ranks+strangers)}, err
}

// Serve reads the first message of each proven connection, and then hands both to a function.
// It calls short whenever a pending connection cannot be accepted for lack of descriptors or memory.
func Serve[T any](l *Listener, handle func(net.Conn, T), short func(error)) {
	l.handlers.Go(func() {
		for {
			plain, err := outlastShortage(l.Accept)
			if errors.Is(err, net.ErrClosed) {
				l.closeUnproven()
				return
			}
			if err != nil {
				if IsShortage(err) && l.hasPending() {
					short(explainShortage(err))
				}
				time.Sleep(retryPause)
				continue
			}
			place := l.admit(plain)
			l.handlers.Go(func() {
				var first T
				conn, err := l.prove(plain)
				if err == nil {
					first, err = ReceiveJSON[T](conn)
				}
				if !l.release(place, plain) || err != nil {
					plain.Close()
					return
				}
				conn.SetDeadline(time.Time{})
				handle(conn, first)
			})
		}
	})
}

func (l *Listener) prove(plain net.Conn) (net.Conn, error) {
	conn := plain
	conn.SetDeadline(time.Now().Add(handshakeTime))
	l.security.watch(conn)
	if l.security.TLS != nil {
		conn = tls.Server(&carrier{Conn: conn}, l.security.TLS)
	}
	err := l.security.challenge(conn)
	if _, notTLS := errors.AsType[tls.RecordHeaderError](err); notTLS {
		plain.Write(append([]byte(tlsOnly), make([]byte, nonceBytes)...))
	}
	if err != nil && !isBroken(err) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.refusal = fmt.Errorf("the handshake with %v failed: %w", plain.RemoteAddr(), err)
	}
	return conn, err
}

// Refusal returns the error of the last handshake that was refused, or nil.
func (l *Listener) Refusal() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.refusal
}

func (l *Listener) admit(conn net.Conn) (place int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	place = l.next
	l.next = (l.next + 1) % len(l.unproven)
	if oldest := l.unproven[place]; oldest != nil {
		oldest.Close()
	}
	l.unproven[place] = conn
	return place
}

// release reports whether conn still had its place.
func (l *Listener) release(place int, conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	kept := l.unproven[place] == conn
	if kept {
		l.unproven[place] = nil
	}
	return kept
}

func (l *Listener) closeUnproven() {
	for range l.unproven {
		l.admit(nil)
	}
}

// Close stops listening, and waits for the handlers.
func (l *Listener) Close() error {
	defer l.handlers.Wait()
	return l.Listener.Close()
}
