package executor

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/sched"
)

// tempBytes bounds a temporary that holds a segment of many blocks.
const tempBytes = 4 << 20

// A pass maps a schedule's blocks to memory. It covers elements [from, from+width)
// of the vector, or else of each block.
type pass struct {
	job    *call.Job
	vector bool
	blocks int
	rank   int

	from, width, longest int
	// scattered says that consecutive blocks are not adjacent, so each is a step of its own.
	scattered bool

	temps  [sched.Areas]*buffer.Scratch
	packed []int // for ReduceScatter: this pass's elements before each block
}

func (p *pass) begin(job *call.Job, s *sched.Schedule, rank, segmentBytes int) {
	p.job, p.vector, p.blocks, p.rank, p.from = job, s.Vector, s.Blocks, rank, 0
	size := max(1, job.Element.Size)
	segment := max(1, min(segmentBytes, tempBytes/s.Blocks)/size)
	var capacity int // of a temporary, for each block
	switch {
	case p.vector && len(job.Offsets) > 0: // two groups with different blocks must cut alike
		p.width, p.longest = max(1, segmentBytes/size), job.Len
		capacity = min(p.width, p.longest)
	case p.vector:
		p.width, p.longest = segment*s.Blocks, job.Len
		capacity = min(segment, p.longest/s.Blocks+1)
	default:
		p.width, p.longest = segment, p.longestBlock()
		capacity = min(p.width, p.longest)
	}
	p.scattered = !p.vector && (p.longest > p.width || job.Collective.Irregular())
	for area, blocks := range s.Temps {
		if blocks > 0 {
			elements := blocks * capacity
			if p.vector {
				elements = min(elements, p.width)
			}
			p.temps[area] = buffer.Borrow(elements * job.Element.Size)
		}
	}
	p.sumSegments()
}

func (p *pass) next() bool {
	if p.width >= p.longest-p.from {
		return false
	}
	p.from += p.width
	p.sumSegments()
	return true
}

func (p *pass) end() {
	for area, temp := range p.temps {
		temp.Return()
		p.temps[area] = nil
	}
	p.job = nil
}

func (p *pass) longestBlock() (longest int) {
	job := p.job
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
func (p *pass) separate(area sched.Area) []buffer.Buffer {
	if area == sched.Src {
		return p.job.Srcs
	}
	return p.job.Dsts
}

// blockLen returns the elements of a block, over all passes.
func (p *pass) blockLen(area sched.Area, block int) int {
	switch job := p.job; {
	case p.vector:
		return job.Len
	case len(job.Offsets) > 0:
		return job.Offsets[block+1] - job.Offsets[block]
	case len(p.separate(area)) > 0:
		return p.separate(area)[block].Len()
	case area == sched.Src:
		return job.SrcBlock
	}
	return p.job.DstBlock
}

func (p *pass) segmentLen(area sched.Area, block int) int {
	return min(p.width, max(0, p.blockLen(area, block)-p.from))
}

// before returns the elements that this pass has in the blocks below one.
func (p *pass) before(area sched.Area, block int) int {
	switch offsets, n := p.job.Offsets, min(p.width, p.longest-p.from); {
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
	job, first := p.job, int(s.First)
	start := p.before(s.Area, first)
	n := p.before(s.Area, first+int(s.Count)) - start
	separate := p.separate(s.Area)
	if len(separate) > 0 {
		n = p.segmentLen(s.Area, first)
	}
	switch {
	case n == 0:
		return job.Element.Over(nil, 0)
	case s.Area >= sched.TempA:
		return job.Element.Over(p.temps[s.Area].Bytes[(start-p.before(s.Area, int(s.Base)))*job.Element.Size:], n)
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
