//go:build !linux || relay

package tcp

import (
	"bytes"
	"net"
	"sync"
	"time"
)

const relayBytes = 128 << 10

// lastWriteTime bounds the wait for what is left to write after Close.
const lastWriteTime = time.Second

// A relay makes a wire.Stream of a connection that can only block. A goroutine
// for each direction works through a bounded buffer.
type relay struct {
	conn            net.Conn
	filled, drained chan struct{} // out has bytes; in has room
	closed          chan struct{}

	scratch []byte // for Read
	silence silence
	retries retryExtender

	mu       sync.Mutex
	in, out  bytes.Buffer
	err      error // of reading
	otherErr error // of writing
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func newRelay(conn net.Conn, workers *sync.WaitGroup, news func()) *relay {
	r := &relay{conn: conn, filled: make(chan struct{}, 1), drained: make(chan struct{}, 1), closed: make(chan struct{})}
	workers.Go(func() { r.receive(news) })
	workers.Go(func() { r.transmit(news) })
	return r
}

func (r *relay) await(c chan struct{}) (open bool) {
	select {
	case <-c:
		return true
	case <-r.closed:
		return false
	}
}

func (r *relay) receive(news func()) {
	p := make([]byte, relayBytes)
	for {
		n, err := r.conn.Read(p)
		r.mu.Lock()
		r.in.Write(p[:n])
		full := r.in.Len() >= relayBytes
		r.err = err
		r.mu.Unlock()
		news()
		if err != nil || full && !r.await(r.drained) {
			return
		}
	}
}

func (r *relay) transmit(news func()) {
	defer underlying(r.conn).Close() // TLS's own Close could block
	p := make([]byte, relayBytes)
	for open := true; open; {
		open = r.await(r.filled)
		r.mu.Lock()
		n, _ := r.out.Read(p)
		r.mu.Unlock()
		news()
		if _, err := r.conn.Write(p[:n]); err != nil {
			r.mu.Lock()
			r.otherErr = err
			r.mu.Unlock()
			<-r.closed // only reading ends a link
			return
		}
	}
}

func (r *relay) Read([]byte) (data []byte, more bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.in.Len() == 0 && r.err != nil {
		return nil, false, explainEnd(r.err, r.otherErr, &r.silence)
	}
	if r.in.Len() == 0 {
		return nil, false, nil
	}
	r.scratch = append(r.scratch[:0], r.in.Bytes()...)
	r.in.Reset()
	signal(r.drained)
	return r.scratch, r.err != nil, nil
}

func (r *relay) Write(parts [][]byte) (n int, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range parts {
		some, _ := r.out.Write(p[:min(len(p), relayBytes-r.out.Len())])
		n += some
	}
	signal(r.filled)
	return n, nil
}

func (r *relay) Unsent() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.out.Len()
}

func (r *relay) Close() {
	r.retries.stop()
	r.conn.SetWriteDeadline(time.Now().Add(lastWriteTime))
	close(r.closed)
}
