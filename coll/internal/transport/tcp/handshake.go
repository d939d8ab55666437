// Package tcp makes the connections of a job, and is the transport between hosts.
package tcp

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"
)

const (
	// magic opens a connection. The handshake never changes, so that versions can be compared after it.
	magic         = "allfold\n"
	nonceBytes    = 32
	handshakeTime = 10 * time.Second
	mostMessage   = 256 << 20
)

// ErrRefused means that the other end does not share this job's token.
var ErrRefused = errors.New("it refused the handshake: it belongs to another job, or has another ALLFOLD_TOKEN or TLS configuration")

// Security is how the ranks of a job recognise each other, and notice that a host is gone.
type Security struct {
	Token       string
	TLS         *tls.Config
	PeerTimeout time.Duration
}

func (s *Security) proof(role string, listener, dialer []byte) []byte {
	mac := hmac.New(sha256.New, []byte(s.Token))
	fmt.Fprintf(mac, "%s%s%s", role, listener, dialer)
	return mac.Sum(nil)
}

func nonce() []byte {
	b := make([]byte, nonceBytes)
	rand.Read(b)
	return b
}

func readExactly(r io.Reader, n int) ([]byte, error) {
	b := make([]byte, n)
	_, err := io.ReadFull(r, b)
	return b, err
}

// challenge is the listener's side. It reads 64 bytes, and no more, from a stranger.
func (s *Security) challenge(conn io.ReadWriter) error {
	mine := nonce()
	if _, err := conn.Write(append([]byte(magic), mine...)); err != nil {
		return err
	}
	answer, err := readExactly(conn, nonceBytes+sha256.Size)
	if err != nil {
		return err
	}
	theirs := answer[:nonceBytes]
	if !hmac.Equal(answer[nonceBytes:], s.proof("dialer", mine, theirs)) {
		conn.Write(make([]byte, sha256.Size)) // tells a refusal from a crash
		return ErrRefused
	}
	_, err = conn.Write(s.proof("listener", mine, theirs))
	return err
}

// answer is the dialer's side.
func (s *Security) answer(conn io.ReadWriter) error {
	opening, err := readExactly(conn, len(magic)+nonceBytes)
	if err != nil {
		return err
	}
	mine, theirs := nonce(), opening[len(magic):]
	if string(opening[:len(magic)]) != magic {
		return ErrRefused
	}
	if _, err := conn.Write(append(mine, s.proof("dialer", theirs, mine)...)); err != nil {
		return err
	}
	proof, err := readExactly(conn, sha256.Size)
	if err == nil && !hmac.Equal(proof, s.proof("listener", theirs, mine)) {
		return ErrRefused
	}
	return err
}

// Dial connects to a rank of the job.
func (s *Security) Dial(ctx context.Context, address string) (net.Conn, error) {
	plain, err := (&net.Dialer{Timeout: s.PeerTimeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { plain.Close() })()
	s.watch(plain)
	conn := plain
	if s.TLS != nil {
		config := s.TLS.Clone()
		if config.ServerName == "" {
			config.ServerName, _, _ = net.SplitHostPort(address)
		}
		secure := tls.Client(&carrier{Conn: plain}, config)
		if conn, err = secure, secure.Handshake(); err != nil && !errors.Is(err, io.EOF) {
			err = fmt.Errorf("%w: %w", ErrRefused, err)
		}
	}
	if err == nil {
		err = s.answer(conn)
	}
	if err != nil {
		plain.Close()
		return nil, err
	}
	return conn, nil
}

// watch has the kernel probe the other host, so that a rank that is merely busy or stopped is never given up.
func (s *Security) watch(conn net.Conn) {
	const probes = 3
	pause := max(time.Second, s.PeerTimeout/(probes+1))
	conn.(*net.TCPConn).SetKeepAliveConfig(net.KeepAliveConfig{Enable: true, Idle: pause, Interval: pause, Count: probes})
	limitUnacknowledged(conn.(*net.TCPConn), s.PeerTimeout)
}

// SendJSON writes a value as JSON behind its length.
func SendJSON[T any](conn io.Writer, value T) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = conn.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(text))), text...))
	}
	return err
}

// ReceiveJSON reads what SendJSON wrote, and not a byte more. Its memory follows what has really arrived.
func ReceiveJSON[T any](conn io.Reader) (value T, err error) {
	prefix, err := readExactly(conn, 4)
	if err != nil {
		return value, err
	}
	length := binary.LittleEndian.Uint32(prefix)
	if length > mostMessage {
		return value, fmt.Errorf("a message of %d bytes; the limit is %d", length, mostMessage)
	}
	text, err := io.ReadAll(io.LimitReader(conn, int64(length)))
	if err != nil {
		return value, err
	}
	return value, json.Unmarshal(text, &value)
}
