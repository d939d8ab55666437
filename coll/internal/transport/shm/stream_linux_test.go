package shm

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/transport/wire"
)

// pair returns the first and the last of so many local ranks, each with a stream to the other.
func pair(t *testing.T, localRanks int) (first, last *Transport) {
	shape := Shape{localRanks, cache.LeastRing}
	created, err := Create(shape.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	opened, err := Open(created.Handle, shape.Bytes())
	if err == nil {
		first, err = NewTransport(created, 0, shape)
	}
	if err == nil {
		last, err = NewTransport(opened, localRanks-1, shape)
	}
	if err != nil {
		t.Fatal(err)
	}
	first.Add(localRanks-1, localRanks-1)
	last.Add(0, 0)
	t.Cleanup(func() { first.Close(); last.Close() })
	return first, last
}

func TestStreamKeepsItsBytes(t *testing.T) {
	for _, localRanks := range []int{2, 66} {
		first, last := pair(t, localRanks)
		in, out := first.Connect(localRanks-1).(*stream), last.Connect(0).(*stream)
		source := rand.NewChaCha8([32]byte{})
		random, want := rand.New(source), make([]byte, 8<<20)
		source.Read(want)
		var got []byte
		for rest := want; len(got) < len(want); {
			n := min(len(rest), 1+random.IntN(1<<random.IntN(18)))
			switch head := min(n, 32); random.IntN(4) {
			case 0:
				if frame := out.Reserve(head, n-head, random.IntN(2) == 0); len(frame) > 0 {
					rest = rest[copy(frame, rest):]
					out.Commit(frame)
				}
			case 1:
				if n > head {
					taken, _ := out.Write([][]byte{rest[:head], rest[head:n]})
					rest = rest[taken:]
				} else if n > 0 {
					taken, _ := out.Write([][]byte{rest[:n]})
					rest = rest[taken:]
				}
			case 2:
				first.sweep()
			case 3:
				if len(first.Ready(nil)) > 0 {
					data, _, _ := in.Read(nil)
					got = append(got, data...)
				} else if in.Peek(1) != nil {
					t.Fatalf("%d local ranks: Ready misses data after %d bytes", localRanks, len(got))
				}
			}
		}
		if !bytes.Equal(got, want) {
			t.Errorf("%d local ranks: the bytes differ", localRanks)
		}
		out.Close()
		first.Check(localRanks - 1)
		if _, _, err := in.Read(nil); err != io.EOF {
			t.Errorf("after Close, Read gives %v", err)
		}
	}
}

// offered is global, so that it does not move with a stack.
var offered = struct {
	data   [5]byte
	ticket uint64
}{[5]byte{1, 2, 3, 4, 5}, 77}

func TestPull(t *testing.T) {
	first, _ := pair(t, 2)
	s, got := first.streams[1], make([]byte, len(offered.data))
	data, ticket := uint64(uintptr(unsafe.Pointer(&offered.data))), uint64(uintptr(unsafe.Pointer(&offered.ticket)))
	switch err := s.Pull(got, wire.Location{Data: data, TicketAt: ticket, Ticket: 77}); {
	case err == unix.EPERM || err == unix.ENOSYS: // messages then take the ring
		return
	case err != nil || !bytes.Equal(got, offered.data[:]):
		t.Errorf("got %v, %v", got, err)
	}
	if err := s.Pull(got, wire.Location{Data: data, TicketAt: ticket, Ticket: 79}); err != wire.ErrWithdrawn {
		t.Errorf("another ticket: got %v", err)
	}
	if err := s.Pull(got, wire.Location{Data: data, Ticket: 77}); err != unix.EFAULT {
		t.Errorf("a ticket that is not mapped: got %v", err)
	}
}
