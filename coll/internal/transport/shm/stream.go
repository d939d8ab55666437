package shm

import (
	"os"
	"sync/atomic"
)

// A stream is the wire.Stream to one process of the host.
type stream struct {
	transport       *Transport
	rank, localRank int
	in, out         channel
	fragments       fragments
	peer            mailbox
	pending         *atomic.Uint64 // of the peer's, the word with this process's bit
	pendingBit      uint64
	doorbell        doorbell

	peeked, reserved placement
	peekedBytes      int
	prefetched       uint32 // up to this count of incoming cells
	readAtWrite      uint32 // that count at the last Reserve
	burst            burst
	err              error // for Read, once all has been read
	connected        bool
	active           bool // since the last sweep
	stalled          bool // the last Write was short
	withholding      bool // as the peer has been told

	checks  int
	process *os.File // see watchExit
	exited  atomic.Bool
}

// memory returns all that the cell at a channel's position could hold.
func (s *stream) memory(c *channel, p placement) []byte {
	switch {
	case p == 0:
		return c.cell().inline[:]
	case p&inFragment != 0:
		return s.fragments.at(p.fragment())[p.padding():]
	}
	return c.rest()[p.padding():]
}

func (s *stream) wakePeer() {
	if armed := &s.peer.armed; armed.Load() != 0 && armed.Swap(0) != 0 {
		s.doorbell.ring(&s.peer.address)
	}
}

func (s *stream) Close() {
	s.setStalled(false)
	s.out.closed.Store(1)
	s.transport.polled[s.localRank] = nil
}
