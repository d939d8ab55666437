//go:build !relay

package tcp

import (
	"crypto/tls"
	"net"
	"os"

	"github.com/allfold/allfold/coll/internal/threshold"
	"github.com/allfold/allfold/coll/internal/transport/wire"
)

// A secure stream runs TLS in the polling goroutine. Handing each message to another
// would cost a time slice on a rank that is bound to one core.
type secure struct {
	*socket
	conn       *tls.Conn
	ciphertext ciphertext
	sealed     int // bytes of plaintext that it holds
}

// ciphertext is what TLS reads and writes.
type ciphertext struct {
	socket  *socket
	pending []byte
	written int  // bytes of pending
	drained bool // TLS has asked for more than there was
}

func secureIfNeeded(conn net.Conn, s *socket) wire.Stream {
	tlsConn, ok := conn.(*tls.Conn)
	if !ok {
		return s
	}
	stream := &secure{socket: s, conn: tlsConn, ciphertext: ciphertext{socket: s}}
	tlsConn.NetConn().(*carrier).switched = &stream.ciphertext
	return stream
}

// Read reports an empty socket as a timeout, after which a tls.Conn can go on reading.
func (c *ciphertext) Read(p []byte) (int, error) {
	n, err := c.socket.readInto(p)
	c.drained = n == 0
	if n == 0 && err == nil {
		return 0, os.ErrDeadlineExceeded
	}
	return n, err
}

func (c *ciphertext) Write(p []byte) (int, error) {
	c.pending = append(c.pending, p...)
	return len(p), nil
}

func (s *secure) Read(direct []byte) (data []byte, more bool, err error) {
	if s.ciphertext.drained && !s.readable() { // each Read of a tls.Conn allocates
		return nil, false, nil
	}
	if len(direct) < threshold.SocketDirect {
		direct = s.poller.shared
	}
	n, err := s.conn.Read(direct)
	if err == os.ErrDeadlineExceeded {
		return direct[:n], false, nil
	}
	return direct[:n], true, err
}

// Write counts bytes as taken only once their ciphertext is out, so that it is called until then.
func (s *secure) Write(parts [][]byte) (n int, err error) {
	c := &s.ciphertext
	for {
		if s.sealed == 0 {
			s.sealed, err = s.conn.Write(s.poller.join(parts, n))
			if err != nil || s.sealed == 0 {
				return n, err
			}
		}
		written, err := s.socket.Write([][]byte{c.pending[c.written:]})
		c.written += written
		if c.written < len(c.pending) {
			return n, err
		}
		n += s.sealed
		s.sealed = 0
		c.pending = c.pending[:0]
		c.written = 0
	}
}

// join returns up to threshold.Sealed of the parts, from an offset on. One record is cheaper than several.
func (p *poller) join(parts [][]byte, offset int) []byte {
	p.joined = p.joined[:0]
	for _, part := range parts {
		skip := min(offset, len(part))
		part = part[skip:]
		offset -= skip
		if len(p.joined) == 0 && len(part) >= threshold.Sealed {
			return part[:threshold.Sealed]
		}
		p.joined = append(p.joined, part[:min(len(part), threshold.Sealed-len(p.joined))]...)
	}
	return p.joined
}
