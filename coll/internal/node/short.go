package node

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/progress"
)

// A shortCall is what a signature means on the short path. It is kept while the call repeats.
type shortCall struct {
	at         int // where the data starts in a cell
	from, n    int // the elements of each src that are for this member
	first, end int // the members whose src it needs
	stride     int // elements from one block of dst to the next

	oneStep   bool // a reduction of two operands, with nothing to divide
	oneWay    bool // a Bcast or Scatter between processes
	pipelined bool // and a repeat
}

func (c *Comm) describeShort(job *call.Job) {
	s, members := &c.shortCall, len(c.flags)
	*s = shortCall{}
	from, n := job.SrcRange(members - 1)
	bytes := (from + n) * job.Element.Size
	if s.at = inlineAt; bytes > inlineBytes {
		s.at = dataAt
	}
	s.from, s.n = job.SrcRange(c.me)
	s.first, s.end = job.Sources(c.me)
	if job.Collective.Gathers() {
		s.stride = job.DstBlock
	}
	s.oneStep = job.Collective.Reduces() && s.end-s.first == 2 && job.Divisor == 0
	s.oneWay = c.exposed == nil && (job.Collective == call.Bcast || job.Collective == call.Scatter)
}

// short has each member post its src in its cell, and take what it needs from
// the cells of all. That is one transfer of a cache line from core to core.
// It calls little, since the calls would cost more than the transfer.
func (c *Comm) short(job *call.Job) (err error) {
	s, mine, size := &c.shortCall, c.cell(c.me, c.calls), job.Element.Size
	own := mine.data[s.at:]
	if c.phase == posting {
		if c.phase = working; job.Src.Packed() {
			copy(own, job.Src.Memory())
		} else {
			job.Src.PackInto(own)
		}
		mine.hash = c.hash
		if c.publish(&mine.call, c.calls); s.pipelined {
			c.lookAhead(job)
		}
		if c.effort == progress.Post {
			return progress.Preempted
		}
	}
	// A line that another core has read may have left this one's cache, so src stands in for the cell.
	if job.Src.Packed() && job.Src.Len() > 0 && (!job.InPlace || c.me < 2 && !job.Collective.Scatters()) {
		own = job.Src.Memory()
	}
	// The root of a pipelined call does not wait. If another member has changed
	// its call meanwhile, that one waits, and sees the difference.
	if !s.pipelined || c.me != job.Root {
		for member := range c.flags {
			if theirs := c.cell(member, c.calls); member != c.me && (!c.soon(&theirs.call, c.calls) || theirs.hash != c.hash) {
				c.spins = 1
				if err := c.meet(member); err != nil {
					return err
				}
			}
		}
		c.met = c.calls
	}
	if job.Dst.Len() == 0 {
		return nil
	}

	result := job.Dst
	if !result.Packed() {
		result = c.temporary(0, job, result.Len())
	}
	operand := func(member int) buffer.Buffer { return job.Element.Over(c.shortData(member, own, size), s.n) }
	switch {
	case s.oneStep: // fold would add a tenth to the call
		err = job.Element.Reduce(result, operand(s.first), operand(s.first+1), job.Reducer)
	case job.Collective.Reduces():
		err = c.fold(job, result, s.first, s.end, operand)
	default:
		for member := s.first; member < s.end; member++ {
			copy(result.Memory()[member*s.stride*size:], c.shortData(member, own, size)[:s.n*size])
		}
	}
	if !job.Dst.Packed() {
		job.Dst.UnpackFrom(result.Memory())
	}
	return err
}

// shortData returns a member's data, from where this member's part starts.
func (c *Comm) shortData(member int, own []byte, size int) []byte {
	if member != c.me {
		own = c.cell(member, c.calls).data[c.shortCall.at:]
	}
	return own[c.shortCall.from*size:]
}

// lookAhead starts moving the root's cell for a later call to this core.
func (c *Comm) lookAhead(job *call.Job) {
	const distance = 2
	switch later := c.cell(job.Root, c.calls+distance); {
	case c.me != job.Root:
		cache.WillRead(later.data[:1])
	case c.calls+distance-c.met < c.depth:
		cache.WillWrite(later.data[:c.shortCall.at+job.Src.Bytes()])
	}
}
