package node

import (
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// A shortCall is what a signature means on the short path. It is kept while the call repeats.
type shortCall struct {
	at         int // where the data starts in a cell
	from, n    int // the elements of each src that are for this member
	first, end int // the members whose src it needs
	stride     int // elements from one block of dst to the next

	oneWay    bool // a Bcast or Scatter between processes
	pipelined bool // and a repeat
}

func (b *Comm) describeShort(job *call.Job) {
	s, members := &b.shortCall, len(b.flags)
	*s = shortCall{}
	from, n := job.SrcRange(members - 1)
	bytes := (from + n) * job.Element.Size
	if s.at = inlineAt; bytes > inlineBytes {
		s.at = dataAt
	}
	s.from, s.n = job.SrcRange(b.me)
	s.first, s.end = job.Sources(b.me, members)
	if job.Collective.Gathers() {
		s.stride = job.DstBlock
	}
	s.oneWay = b.rings != nil && (job.Collective == call.Bcast || job.Collective == call.Scatter)
}

// short has each member post its src in its cell, and take what it needs from
// the cells of all. That is one transfer of a cache line from core to core.
// It calls little, since the calls would cost more than the transfer.
func (b *Comm) short(ctx context.Context, job *call.Job) (err error) {
	s, mine, size := &b.shortCall, b.cell(b.me, b.calls), job.Element.Size
	own := mine.data[s.at:]
	if !job.Src.Packed() {
		job.Src.PackInto(own)
	} else if src := job.Src.Memory(); len(src) > 0 {
		// A line that another core has read may have left this one's cache, so src stands in for the cell.
		if copy(own, src); !job.InPlace || b.me < 2 && !job.Collective.Scatters() {
			own = src
		}
	}
	mine.hash = b.hash
	b.publish(&mine.call, b.calls)
	if s.pipelined {
		b.lookAhead(job)
	}
	// The root of a pipelined call does not wait. If another member has changed
	// its call meanwhile, that one waits, and sees the difference.
	if !s.pipelined || b.me != job.Root {
		for member := range b.flags {
			if c := b.cell(member, b.calls); member != b.me && (!b.soon(&c.call, b.calls) || c.hash != b.hash) {
				if err := b.meet(ctx, member); err != nil {
					return err
				}
			}
		}
		b.met = b.calls
	}
	if job.Dst.Len() == 0 {
		return nil
	}

	result := job.Dst
	if !result.Packed() {
		result = b.temporary(0, job, result.Len())
	}
	data := func(member int) []byte {
		if member == b.me {
			return own[s.from*size:][:s.n*size]
		}
		return b.cell(member, b.calls).data[s.at:][s.from*size:][:s.n*size]
	}
	if job.Collective.Reduces() {
		err = fold(job, result, s.end, func(member int) buffer.Buffer { return job.Element.Over(data(member), s.n) })
	} else {
		for member := s.first; member < s.end; member++ {
			copy(result.Memory()[member*s.stride*size:], data(member))
		}
	}
	if !job.Dst.Packed() {
		job.Dst.UnpackFrom(result.Memory())
	}
	return err
}

// lookAhead starts moving the root's cell for a later call to this core.
func (b *Comm) lookAhead(job *call.Job) {
	const distance = 2
	switch later := b.cell(job.Root, b.calls+distance); {
	case b.me != job.Root:
		buffer.WillRead(later.data[:1])
	case b.calls+distance-b.met < b.depth:
		buffer.WillWrite(later.data[:b.shortCall.at+job.Src.Bytes()])
	}
}
