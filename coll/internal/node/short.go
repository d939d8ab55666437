package node

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/progress"
)

// In a short call each member posts its src in its cell, and takes what it needs from the cells of
// all. That is one transfer of a cache line from core to core, and the code around it would cost as
// much again. So what it needs is worked out beforehand.

// A ShortCall is what a checked job of sched.Short means for one member. Its numbers are bytes.
type ShortCall struct {
	at, posted int // where src lies in a cell, and its size
	from, part int // what of each src is for this member
	first, end int // the members whose src it needs
	stride     int // from one block of dst to the next
	ahead      int // how much of the root's next cell lookAhead fetches

	collects collection
	// A line that another core has read may have left this one's cache, so src stands in for the cell where it can.
	readsSrc   bool
	oneWay     bool // see mayRunAhead
	prefetches bool // the others' parts, whose misses then overlap
}

// A collection is how dst is made.
type collection uint8

const (
	collectNothing collection = iota
	collectCopies
	collectPlain // a reduction of two or more operands, with nothing to divide or widen
	collectFold
)

// DescribeShort returns what PostShort and CollectShort need, for as long as the job's signature and buffers stay the same.
func (c *Comm) DescribeShort(job *call.Job) (s ShortCall) {
	size := job.Element.Size
	from, n := job.SrcRange(mostParts(job) - 1)
	if s.at, s.posted = inlineAt, job.Src.Bytes(); (from+n)*size > inlineBytes {
		s.at = dataAt
	}
	from, n = job.SrcRange(c.me - job.Local.First)
	s.from, s.part = from*size, n*size
	if s.first, s.end = job.Sources(c.me); job.Collective.Gathers() {
		s.stride = job.DstBlock * size
	}
	switch {
	case job.Dst.Len() == 0:
	case !job.Collective.Reduces():
		s.collects = collectCopies
	case s.part > 0 && job.Divisor == 0 && (s.end-s.first == 2 || s.end-s.first > 2 && !job.Wide):
		s.collects = collectPlain
	default:
		s.collects = collectFold
	}
	s.readsSrc = job.Src.Packed() && s.posted > 0 && (!job.InPlace || c.me < 2 && !job.Collective.Scatters())
	// Where ranks share CPUs, or after lookAhead, the lines are often here already.
	s.prefetches = s.part > line && s.collects != collectNothing && !job.Collective.OneWay() && c.quickSpins > 1
	s.oneWay, s.ahead = c.mayRunAhead(job), s.at+s.from+s.part
	if job.Collective.Scatters() && s.part > 2*line {
		s.ahead = 1 // such a root is slower than its readers, who would take lines that it has yet to fill
	}
	return s
}

// PostShort begins a short job, unless it has begun. It may pause, as Advance does. CollectShort follows.
func (c *Comm) PostShort(job *call.Job, s *ShortCall, effort progress.Effort) error {
	if c.setEffort(effort); c.phase != idle {
		return nil
	}
	if c.calls+1-c.met >= c.depth {
		if err := c.catchUp(); err != nil {
			return err
		}
	}
	calls, hash := c.calls+1, job.Hash()
	mine, pipelined := c.cell(c.me, calls), s.oneWay && hash == c.hash+1 // the last call again
	c.calls, c.hash, c.phase, c.pipelined = calls, hash, working, pipelined
	switch own := mine.data[s.at:][:s.posted]; {
	case s.posted == 0:
	case job.Src.Packed():
		copy(own, job.Src.Start(s.posted))
	default:
		job.Src.PackInto(own)
	}
	mine.hash = hash
	if c.publish(&mine.call, calls); pipelined {
		c.lookAhead(job, s)
	} else { // the next cell comes back from its last readers while this one travels
		cache.WillFill(c.cell(c.me, calls+1), cellHeaderBytes+s.at+s.posted)
	}
	if effort == progress.Post {
		return progress.Preempted
	}
	return nil
}

// CollectShort ends a short job, or pauses.
func (c *Comm) CollectShort(job *call.Job, s *ShortCall) (err error) {
	calls, me := c.calls, c.me
	if s.collects == collectNothing && c.pipelined && me == job.Root {
		c.phase = idle
		return nil
	}
	own, result := c.cell(me, calls).data[s.at:], []byte(nil)
	if s.readsSrc {
		own = job.Src.Start(s.posted)
	}
	if job.Dst.Packed() {
		result = job.Dst.Memory()
	} else {
		result = c.scratchBytes(0, job.Dst.Bytes())
	}
	if !c.pipelined || me != job.Root {
		for member := range c.flags {
			if theirs := c.cell(member, calls); member != me && (!c.soon(&theirs.call, calls) || theirs.hash != c.hash) {
				c.spins = 1
				if err := c.meet(member); err != nil {
					return err
				}
			}
		}
		c.met = calls
	}
	part := func(member int) []byte {
		if member == me {
			return own[s.from:]
		}
		return c.cell(member, calls).data[s.at+s.from:]
	}
	for member := s.first; member < s.end && s.prefetches; member++ {
		if member != me {
			cache.WillRead(part(member)[:s.part])
		}
	}
	switch s.collects {
	case collectCopies:
		for member := s.first; member < s.end; member++ {
			copy(result[(member-s.first)*s.stride:], part(member)[:s.part])
		}
	case collectPlain:
		start := func(member int) *byte { return &part(member)[0] }
		err = foldLeft(&result[0], start(s.first), s.first+1, s.end, start, func(dst, left, right *byte) error {
			return job.Element.ReducePacked(dst, left, right, job.Dst.Len(), job.Reducer)
		})
	case collectFold:
		err = c.fold(job, job.Dst.Over(result), s.first, s.end, func(member int) buffer.Buffer { return job.Dst.Over(part(member)) })
	}
	if err != nil {
		return err
	}
	if c.phase = idle; !job.Dst.Packed() {
		job.Dst.UnpackFrom(result)
	}
	return nil
}

// lookAhead starts moving the root's next cell to this core. A member that has caught up with
// the root leaves it there, and one further on is worse still: the root would have to fetch it back.
func (c *Comm) lookAhead(job *call.Job, s *ShortCall) {
	switch next, isRoot := c.cell(job.Root, c.calls+1), c.me == job.Root; {
	case isRoot && c.calls+1-c.met < c.depth:
		cache.WillWrite(next.data[:s.at+s.posted])
	case !isRoot && c.cell(job.Root, c.calls).call.Load() >= c.calls:
		cache.WillRead(next.data[:s.ahead])
	}
}
