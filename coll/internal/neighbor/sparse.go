package neighbor

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/progress"
)

const (
	sendLane = iota
	receiveLane
	barrierLane
)

// A Sparse is an exchange whose receivers do not know their senders, by the nonblocking
// consensus of Hoefler, Siebert and Lumsdaine. A member sends synchronously, and enters a
// barrier once all it has sent is matched. It receives from anyone until the barrier ends.
//
// Cost: its own blocks, and ⌈log₂ p⌉ empty messages.
type Sparse struct {
	Batch       *progress.Batch
	Me, Members int
	// Turn counts the communicator's sparse exchanges. A member can be one ahead of another, so they alternate between two tags.
	Turn  uint32
	Sends []Block
	// Room provides the memory for a member's block.
	Room func(member, n int) buffer.Buffer

	posted   bool
	distance int // of the barrier's running round; 0 before the first
}

// Advance begins the exchange, or goes on with it. It returns a progress.Pause until that has ended.
func (s *Sparse) Advance(job *call.Job, _ progress.Effort) error {
	block := match.Envelope{Tag: match.SparseTag - int(s.Turn%2), Hash: job.Hash()}
	if !s.posted {
		s.posted = true
		for _, b := range s.Sends {
			s.Batch.Send(sendLane, b.Member, block, b.Data, true)
		}
	}
	if s.barrier(job) == nil {
		// All blocks have been matched, though the last may still be on its way.
		s.Batch.Withdraw(receiveLane)
		return s.Batch.Wait(receiveLane)
	}
	for s.Batch.Wait(receiveLane) == nil {
		s.Batch.RecvAny(receiveLane, block, s.Room)
	}
	return progress.OnTransfers
}

// barrier is a dissemination that begins once the sends are complete.
func (s *Sparse) barrier(job *call.Job) error {
	if err := s.Batch.Wait(sendLane); err != nil {
		return err
	}
	for {
		if err := s.Batch.Wait(barrierLane); err != nil {
			return err
		}
		s.distance = min(max(1, 2*s.distance), s.Members)
		if s.distance == s.Members {
			return nil
		}
		empty := job.Element.Over(nil, 0)
		e := match.Envelope{Hash: job.Hash()}
		s.Batch.Recv(barrierLane, (s.Me+s.Members-s.distance)%s.Members, e, empty)
		s.Batch.Send(barrierLane, (s.Me+s.distance)%s.Members, e, empty, false)
	}
}

// Bytes returns how much s sends.
func (s *Sparse) Bytes() int { return bytesOf(s.Sends) }
