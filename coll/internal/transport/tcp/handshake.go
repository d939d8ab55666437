// Package tcp makes the connections of a job, and is the transport between hosts.
package tcp

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"time"
)

const (
	// magic opens a connection. The handshake never changes, so that versions can be compared after it.
	magic = "allfold\n"
	// tlsOnly takes the place of magic, from a listener with TLS to a dialer without.
	tlsOnly         = "use TLS\n"
	nonceBytes      = 32
	handshakeTime   = 10 * time.Second
	maxMessageBytes = 256 << 20
)

// Security is how the ranks of a job recognise each other, and notice that a host is gone.
type Security struct {
	Token       string
	TLS         *tls.Config
	PeerTimeout time.Duration
	// LongestTimeout is the greatest PeerTimeout of any rank, which sets the pace of that rank's keep-alives.
	LongestTimeout time.Duration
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
		return errToken
	}
	_, err = conn.Write(s.proof("listener", mine, theirs))
	return err
}

// answer is the dialer's side. Its nonce goes first, or a listener with TLS would wait for it in silence.
func (s *Security) answer(conn io.ReadWriter) error {
	mine := nonce()
	mine[0] = 0 // no type of TLS record
	_, writeErr := conn.Write(mine)
	opening, err := readExactly(conn, len(magic)+nonceBytes) // even if the write failed: an alert may say why
	switch {
	case err != nil:
		return err
	case string(opening[:len(magic)]) == tlsOnly:
		return errOnlyTheirTLS
	case string(opening[:len(magic)]) != magic:
		return errStranger
	case writeErr != nil:
		return writeErr
	}
	theirs := opening[len(magic):]
	if _, err := conn.Write(s.proof("dialer", theirs, mine)); err != nil {
		return err
	}
	proof, err := readExactly(conn, sha256.Size)
	if err == nil && !hmac.Equal(proof, s.proof("listener", theirs, mine)) {
		return errToken
	}
	return err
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
	if length > maxMessageBytes {
		return value, fmt.Errorf("a message of %d bytes; the limit is %d", length, maxMessageBytes)
	}
	text, err := io.ReadAll(io.LimitReader(conn, int64(length)))
	if err != nil {
		return value, err
	}
	return value, json.Unmarshal(text, &value)
}
