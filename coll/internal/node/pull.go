package node

import (
	"cmp"
	"os"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/coll/internal/transport/shm"
	"github.com/allfold/allfold/coll/internal/transport/wire"
	"github.com/allfold/allfold/internal/force"
	"github.com/allfold/allfold/internal/threshold"
)

// Processes copy once if the kernel lets them read each other's memory, as package wire does
// for messages. A member whose read fails says so before the others go on. They then all
// repeat the call through the rings, and the communicator pulls no more.

// readProcess is a variable for the tests.
var readProcess = shm.Pull

var pid = uint64(os.Getpid())

// mayExpose holds if src stays as it is throughout the call, so that the call can be repeated.
func (c *Comm) mayExpose(job *call.Job) bool {
	kind := job.Collective
	overwrites := job.InPlace && (kind.Reduces() || kind.Scatters() && kind.Gathers())
	return sched.Pullable(kind) && !overwrites && c.denied.Load() == 0
}

// prefersPull has a trial go twice round the ring. Until then staging waits for page faults, in this
// member's ring and, once that is transposed, in the others'. That takes many times as long as the copy.
func (c *Comm) prefersPull(job *call.Job, partBytes int) bool {
	return force.SingleCopy.Or(c.tuner.prefersDirect(job.Collective, partBytes, 2*len(c.rings[c.me])))
}

// expose writes this process's ID, and a ticket that Abort revokes.
func (c *Comm) expose(into []byte) {
	at := c.ticket.Issue(buffer.Buffer{})
	order.AppendUint64(order.AppendUint64(order.AppendUint64(into[:0], pid), at.TicketAt), at.Ticket)
}

// pullBlocks returns with pipeline.pulls cleared if the call has to be staged after all.
func (c *Comm) pullBlocks(job *call.Job) (err error) {
	p := &c.pipeline
	if c.phase == working {
		if job.Collective.Reduces() && job.Peers.Size > 1 {
			err = c.pullAndFold(job)
		} else {
			err = c.pullAndCopy(job)
		}
		if err != nil {
			return err
		}
		c.phase = collecting
		c.publishStep(p, 0, consumed)
	}
	if err := c.awaitEach(0, len(c.flags), consumed, p.first); err != nil {
		return err
	}
	if denied := c.denied.Load(); denied != 0 && denied <= c.calls {
		c.stageInstead()
	} else {
		c.steps, c.free = p.first, p.first
	}
	return nil
}

// pull fills dst, which is packed, with what a member has for this one from element at on.
func (c *Comm) pull(job *call.Job, dst buffer.Buffer, member, at int) {
	exposure, address := c.header(member)[8:], order.Uint64(c.descriptor(member, c.myPart(job))[8:])
	from := wire.Location{Data: address + uint64(at*job.Element.Size), TicketAt: order.Uint64(exposure[8:]), Ticket: order.Uint64(exposure[16:])}
	if c.denied.Load() == 0 && dst.Bytes() > 0 && readProcess(int(order.Uint64(exposure)), dst.Memory(), from) != nil {
		c.denied.CompareAndSwap(0, c.calls)
	}
}

// inSlices calls work for each slice of dst that the cursor has not passed.
func (c *Comm) inSlices(dst buffer.Buffer, bytes int, work func(slice buffer.Buffer) error) error {
	for width := dst.Fitting(bytes); c.at < dst.Len(); c.at += width {
		if c.budget <= 0 || c.effort == progress.Post {
			return progress.Preempted
		}
		slice := dst.Window(c.at, width)
		if err := work(slice); err != nil {
			return err
		}
		c.budget -= slice.Bytes()
	}
	c.at = 0
	return nil
}

func (c *Comm) pullAndCopy(job *call.Job) error {
	first, end := job.Sources(c.me)
	for ; c.step < end-first; c.step++ {
		member := first + (c.me+1+c.step)%(end-first) // not all at the same member at once, and this one last
		dst, bytes := job.DstFor(member-first), threshold.Slice
		if !dst.Packed() {
			bytes = threshold.Slot
		}
		err := c.inSlices(dst, bytes, func(slice buffer.Buffer) error {
			switch {
			case member == c.me:
				return c.store(slice, job.SrcFor(member).Sub(c.at, slice.Len()))
			case c.protocolOf(member) == inlineProtocol:
				return buffer.Copy(slice, c.inline(job, member).Sub(c.at, slice.Len()))
			case slice.Packed():
				c.pull(job, slice, member, c.at)
				return nil
			}
			packed := c.temporary(0, job, slice.Len())
			c.pull(job, packed, member, c.at)
			return buffer.Copy(slice, packed)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// pullAndFold brings a slice of each operand into this core's cache, and reduces them there. No member is inline.
func (c *Comm) pullAndFold(job *call.Job) error {
	first, end := job.Sources(c.me)
	return c.inSlices(job.Dst, 2*threshold.Slot/(end-first), func(slice buffer.Buffer) error {
		n := slice.Len()
		operands := c.temporary(1, job, n*(end-first))
		has := func(member int) buffer.Buffer {
			if member == c.me {
				return job.SrcFor(member).Sub(c.at, n)
			}
			return operands.Sub((member-first)*n, n)
		}
		for member := first; member < end; member++ {
			if member != c.me {
				c.pull(job, has(member), member, c.at)
			}
		}
		switch {
		case c.denied.Load() != 0: // an op must not see what no rank wrote
			return nil
		case !c.streams:
			return c.fold(job, slice, first, end, has)
		}
		result := c.temporary(0, job, n)
		return cmp.Or(c.fold(job, result, first, end, has), c.store(slice, result))
	})
}
