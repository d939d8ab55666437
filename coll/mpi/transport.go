//go:build mpi

package mpi

import (
	"bytes"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/allfold/allfold/coll/internal/transport/wire"
	"github.com/allfold/allfold/coll/mpi/internal/native"
)

const (
	mostInFlight = 16 // messages to one peer
	// nap is how long a parked rank sleeps between polls: MPI has nothing to block on but a spin.
	nap = 200 * time.Microsecond
)

// A transport sends each write as an MPI message. An empty one ends the stream.
type transport struct {
	host wire.Host

	mu      sync.Mutex // also serializes the calls into MPI
	streams map[int]*stream
	fresh   []*stream // not yet attached
}

type stream struct {
	*transport
	rank     int
	in       bytes.Buffer
	ended    bool
	inFlight []native.Request
}

func (t *transport) Start(host wire.Host) { t.host = host }
func (*transport) Interrupt()             {}

// stream returns the stream to a rank. t.mu is held.
func (t *transport) stream(rank int) *stream {
	if t.streams[rank] == nil {
		t.streams[rank] = &stream{transport: t, rank: rank}
		t.fresh = append(t.fresh, t.streams[rank])
	}
	return t.streams[rank]
}

func (t *transport) Connect(rank int) {
	t.mu.Lock()
	t.stream(rank)
	t.mu.Unlock()
	t.Check()
}

// Check attaches the streams that peers have opened.
func (t *transport) Check() {
	t.mu.Lock()
	t.receive()
	fresh := t.fresh
	t.fresh = nil
	t.mu.Unlock()
	for _, s := range fresh {
		t.host.Attach(s.rank, s)
	}
}

func (t *transport) Watch(look func(), _ time.Duration) {
	t.Check()
	look()
	time.Sleep(nap)
}

// receive takes in one message, if there is one. The wire's credit bounds how many pile up. t.mu is held.
func (t *transport) receive() {
	if from, n, found := native.Probe(); found {
		s := t.stream(from)
		s.in.Grow(n)
		room := s.in.AvailableBuffer()[:n]
		native.Receive(from, room)
		s.in.Write(room)
		s.ended = s.ended || n == 0
	}
}

// Close goes on receiving until every rank's sends have finished.
func (t *transport) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	await := func(r native.Request) {
		for !r.Finished() {
			t.receive()
			time.Sleep(nap)
		}
	}
	for _, s := range t.streams {
		for _, r := range s.inFlight {
			await(r)
		}
	}
	await(native.Barrier())
	return nil
}

func (s *stream) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.in.Len() == 0 {
		s.receive()
	}
	n, _ := s.in.Read(p)
	if n == 0 && s.ended {
		return 0, io.EOF
	}
	return n, nil
}

func (s *stream) Write(head, body []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inFlight = slices.DeleteFunc(s.inFlight, native.Request.Finished); len(s.inFlight) >= mostInFlight {
		return 0, nil
	}
	return s.send(head, body)
}

func (s *stream) send(head, body []byte) (int, error) {
	r, err := native.Send(s.rank, head, body)
	if err != nil {
		return 0, err
	}
	s.inFlight = append(s.inFlight, r)
	return len(head) + len(body), nil
}

func (s *stream) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.send(nil, nil)
}
