package node

import (
	"math"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/internal/force"
	"github.com/allfold/allfold/internal/threshold"
)

// A single copy is not always the faster for goroutines. If the program has just used its buffers, each core must
// take the other members' lines from their caches, which between far cores costs more than staging.
// So they time both. All must take the same way, and follow member 0's timings.

const (
	// A single copy also slows the program's next write to src, which no timing of the call shows.
	singleCopyHandicap = 1.25
)

// stagesShares reports whether goroutines run an Allreduce through rings, which it then borrows for the call.
func (c *Comm) stagesShares(job *call.Job) bool {
	members, bytes := len(c.flags), job.Len*job.Element.Size
	switch {
	case job.Collective != call.Allreduce || job.Local != job.Peers || members == 1 || c.takesTurns:
		return false
	case bytes < threshold.Tuned || bytes > math.MaxInt/(2*members) || cache.Outgrows(2*members*bytes): // then no cache has the lines
		return false
	case !sched.Segment.Holds(members, job.Element.Size):
		return false
	}
	staged := !force.SingleCopy.Or(c.tuner.prefersDirect(job.Collective, bytes, 0)) // the ring is short, and comes from a pool
	if c.tuner.concludes() {
		if c.me == 0 {
			c.tuner.current.direct *= singleCopyHandicap
			c.tuner.current.encode(c.timings())
		}
		return false
	}
	if staged {
		c.borrowed = buffer.Borrow(cache.LeastRing)
		c.rings[c.me] = c.borrowed.Bytes
	}
	return staged
}

// timings is where member 0 tells the others what it has found: in its cell, past its exposure.
func (c *Comm) timings() []byte { return c.header(0)[dataAt:] }

// returnRing waits until the others are done with a goroutine's ring.
func (c *Comm) returnRing() error {
	if err := c.awaitEach(0, len(c.flags), consumed, c.steps); err != nil {
		return err
	}
	c.borrowed.Return()
	c.borrowed, c.rings[c.me], c.free = nil, nil, c.steps
	return nil
}
