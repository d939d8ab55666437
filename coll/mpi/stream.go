//go:build mpi

package mpi

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/allfold/allfold/coll/internal/threshold"
	"github.com/allfold/allfold/coll/internal/transport/wire"
	"github.com/allfold/allfold/coll/mpi/internal/native"
)

// A packet starts with the length of the bulk message that follows it, or 0.
const prefixBytes = 8

// A stream copies short parts into packets. A long one is a bulk message of its own,
// which MPI moves from the sender's buffer to the receiver's.
type stream struct {
	transport *transport
	rank      int
	closed    bool

	// What Read returns, in this order:
	kept   []byte
	packet []byte
	bulk   int // bytes
	err    error

	bulkSender *native.Sender // until it has finished
	bulkSent   int            // bytes that Write has yet to report
}

func (s *stream) take(packet []byte) {
	if len(packet) == 0 {
		s.err = wire.ErrLeft
		return
	}
	s.bulk = int(binary.LittleEndian.Uint32(packet))
	s.packet = packet[prefixBytes:]
	if s.closed {
		s.keep()
	}
}

func (s *stream) hasUnread() bool {
	return !s.closed && (len(s.kept)+len(s.packet)+s.bulk > 0 || s.err != nil)
}

// keep moves the packet and its bulk to memory of the stream's own. The wire's credit bounds that.
func (s *stream) keep() {
	s.kept = slices.Grow(append(s.kept, s.packet...), s.bulk)
	n := len(s.kept)
	if s.bulk > 0 {
		s.kept = s.kept[:n+s.bulk]
		native.ReceiveBulk(s.rank, s.kept[n:])
	}
	s.packet, s.bulk = nil, 0
	if s.closed {
		s.kept = nil
	}
}

func (s *stream) Read(direct []byte) (data []byte, more bool, err error) {
	switch {
	case len(s.kept) > 0:
		data, s.kept = s.kept, nil
	case len(s.packet) > 0:
		data, s.packet = s.packet, nil
	case s.bulk == 0:
		return nil, false, s.err
	case s.bulk <= len(direct):
		data, s.bulk = direct[:s.bulk], 0
		native.ReceiveBulk(s.rank, data)
	default:
		s.keep()
	}
	return data, s.hasUnread(), nil
}

func (s *stream) Write(parts [][]byte) (n int, _ error) {
	skip := 0 // how much of parts[0] is written
	t := s.transport
	for len(parts) > 0 && !s.Borrowing() {
		if s.bulkSent > 0 {
			n += s.bulkSent
			s.bulkSent = 0
			parts = parts[1:]
			continue
		}
		if len(t.inFlight) >= maxInFlight {
			break
		}
		packet := t.sender().Packet[:prefixBytes]
		for len(parts) > 0 && len(parts[0]) <= threshold.CopiedForMPI && len(packet) < native.PacketBytes {
			copied := copy(packet[len(packet):native.PacketBytes], parts[0][skip:])
			packet = packet[:len(packet)+copied]
			n += copied
			skip += copied
			if skip == len(parts[0]) {
				parts, skip = parts[1:], 0
			}
		}
		if len(parts) > 0 && len(parts[0]) > threshold.CopiedForMPI {
			s.bulkSent = len(parts[0])
		}
		binary.LittleEndian.PutUint32(packet, uint32(s.bulkSent))
		t.send(s.rank, len(packet))
		if s.bulkSent > 0 {
			s.bulkSender = t.sender()
			t.idle = t.idle[:len(t.idle)-1]
			s.bulkSender.SendBulk(s.rank, parts[0])
		}
	}
	return n, nil
}

func (s *stream) Reserve(head, body int, _ bool) []byte {
	if len(s.transport.inFlight) >= maxInFlight || prefixBytes+head+body > native.PacketBytes {
		return nil
	}
	packet := s.transport.sender().Packet
	binary.LittleEndian.PutUint32(packet, 0)
	return packet[prefixBytes:][:head+body]
}

func (*stream) Fill(into, data []byte) { copy(into, data) }

func (s *stream) Commit(frame []byte) { s.transport.send(s.rank, prefixBytes+len(frame)) }

func (*stream) HasRoom(int) bool { return false }

func (s *stream) Peek(polls int) []byte {
	const cost = 25 // of polling MPI, against a cache line
	s.transport.poll(polls / cost)
	if len(s.kept) > 0 {
		return nil
	}
	return s.packet
}

func (s *stream) Skip() { s.packet = nil }

func (s *stream) ReadRest(into []byte, _ int) bool {
	if s.bulk != len(into) {
		return false
	}
	s.Skip()
	s.Read(into)
	return true
}

func (s *stream) Borrowing() bool {
	if s.bulkSender != nil && s.bulkSender.Finished() {
		s.transport.idle = append(s.transport.idle, s.bulkSender)
		s.bulkSender = nil
	}
	return s.bulkSender != nil
}

// GiveBack has to wait for the receiver's library: MPI cannot cancel a send.
func (s *stream) GiveBack() {
	for s.Borrowing() {
		s.transport.keep()
		time.Sleep(shortestNap)
	}
}

func (*stream) Unsent() int { return 0 }

func (s *stream) Close() {
	s.closed = true
	s.keep()
	s.GiveBack()
}
