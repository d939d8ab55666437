package executor

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/sched"
)

// segments is how a job is cut into passes. Each covers width elements of the vector, or else of each block.
type segments struct {
	job    *call.Job
	vector bool
	blocks int
	rank   int
	wide   *[sched.Areas]bool

	width, longest, passes int
	capacity               int // of a temporary, for each block
	// scattered says that consecutive blocks are not adjacent, so each is a step of its own.
	scattered bool
}

func (g *segments) cut(job *call.Job, s *sched.Schedule, rank, segmentBytes int) {
	g.job = job
	g.rank = rank
	g.vector = s.Vector
	g.blocks = s.Blocks
	g.wide = &s.Wide
	size := max(1, job.Element.Size)
	segment := func(longest int) int { return max(1, s.Segment(longest*size, segmentBytes)/size) }
	switch {
	case g.vector && len(job.Offsets) > 0: // two groups with different blocks must cut alike
		g.longest = job.Len
		g.width = max(1, segmentBytes/size)
		g.capacity = min(g.width, g.longest)
	case g.vector:
		block := job.Len/s.Blocks + min(1, job.Len%s.Blocks)
		g.longest = job.Len
		g.capacity = min(segment(block), block)
		g.width = max(1, g.capacity*s.Blocks)
	default:
		g.longest = g.longestBlock()
		g.width = segment(g.longest)
		g.capacity = min(g.width, g.longest)
	}
	g.scattered = !g.vector && (g.longest > g.width || job.Collective.Irregular())
	g.passes = max(0, g.longest-1)/g.width + 1
}

// element returns what an area holds.
func (g *segments) element(area sched.Area) *buffer.Element {
	if g.wide[area] {
		return buffer.Single
	}
	return g.job.Element
}

// A pass maps a schedule's blocks to memory, for one segment.
type pass struct {
	*segments
	number, from int
	temps        [sched.Areas]*buffer.Scratch
	packed       []int // for ReduceScatter: this pass's elements before each block
}

func (p *pass) borrow(s *sched.Schedule) {
	for area := sched.TempA; area < sched.Areas; area++ {
		if blocks := s.Temps[area]; blocks > 0 {
			elements := blocks * p.capacity
			if p.vector {
				elements = min(elements, p.width)
			}
			p.temps[area] = buffer.Borrow(elements * p.element(area).Size)
		}
	}
}

func (p *pass) release() {
	for area, temp := range p.temps {
		if temp != nil {
			temp.Return()
			p.temps[area] = nil
		}
	}
}

// moveTo goes on to a pass, which may be beyond the last.
func (p *pass) moveTo(number int) {
	p.number = number
	if number < p.passes {
		p.from = number * p.width
		p.sumSegments()
	}
}

func (g *segments) longestBlock() (longest int) {
	job := g.job
	for i := 1; i < len(job.Offsets); i++ {
		longest = max(longest, job.Offsets[i]-job.Offsets[i-1])
	}
	for _, list := range [...][]buffer.Buffer{job.Srcs, job.Dsts} {
		for _, b := range list {
			longest = max(longest, b.Len())
		}
	}
	return max(longest, job.SrcBlock, job.DstBlock)
}

func (p *pass) sumSegments() {
	p.packed = append(p.packed[:0], 0)
	for i := range max(0, len(p.job.Offsets)-1) {
		p.packed = append(p.packed, p.packed[i]+p.segmentLen(sched.Src, i))
	}
}

// separate returns an area's blocks if each is a buffer of its own. A temporary then mirrors Dst.
func (g *segments) separate(area sched.Area) []buffer.Buffer {
	if area == sched.Src {
		return g.job.Srcs
	}
	return g.job.Dsts
}

// blockLen returns the elements of a block, over all passes.
func (g *segments) blockLen(area sched.Area, block int) int {
	switch job := g.job; {
	case g.vector:
		return job.Len
	case len(job.Offsets) > 0:
		return job.Offsets[block+1] - job.Offsets[block]
	case len(g.separate(area)) > 0:
		return g.separate(area)[block].Len()
	case area == sched.Src:
		return job.SrcBlock
	}
	return g.job.DstBlock
}

func (p *pass) segmentLen(area sched.Area, block int) int {
	return min(p.width, max(0, p.blockLen(area, block)-p.from))
}

// before returns how many elements this pass has in the blocks that precede block.
func (p *pass) before(area sched.Area, block int) int {
	offsets := p.job.Offsets
	n := min(p.width, p.longest-p.from)
	switch {
	case p.vector && len(offsets) > 0:
		return min(n, max(0, offsets[block]-p.from))
	case p.vector:
		return n/p.blocks*block + min(block, n%p.blocks)
	case len(offsets) > 0:
		return p.packed[block]
	}
	return block * p.segmentLen(area, 0)
}

// resolve returns a span's memory in this pass.
func (p *pass) resolve(s sched.Span) buffer.Buffer {
	job := p.job
	first := int(s.First)
	element := p.element(s.Area)
	start := p.before(s.Area, first)
	n := p.before(s.Area, first+int(s.Count)) - start
	separate := p.separate(s.Area)
	if len(separate) > 0 && s.Count > 0 {
		n = p.segmentLen(s.Area, first)
	}
	switch {
	case n == 0:
		return element.Over(nil, 0)
	case s.Area >= sched.TempA:
		at := int(s.Slot)*p.capacity + start - p.before(s.Area, int(s.Base))
		return element.Over(p.temps[s.Area].Bytes[at*element.Size:], n)
	case len(separate) > 0:
		return separate[first].Sub(p.from, n)
	case p.vector:
	case len(job.Offsets) > 0:
		start = job.Offsets[first]
	default:
		start = first * p.blockLen(s.Area, first)
	}
	if s.Area == sched.Src {
		return job.Src.Sub(p.from+start, n)
	}
	if len(job.Offsets) > 0 { // Dst is this rank's block alone
		start -= job.Offsets[p.rank]
	}
	return job.Dst.Sub(p.from+start, n)
}
