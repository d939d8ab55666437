package node

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fold"
	"github.com/allfold/allfold/coll/internal/meeting"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// short is one meeting, in which each member posts its src in its cell, and takes what it needs from the
// cells of all. Between two cores that is one transfer of a cache line, and the code around it would
// cost as much again. So what it needs is worked out beforehand.
type short struct {
	*Comm
	job *call.Job // while a tree combines it
	at  int       // likewise
}

// A shortPlan is a short job in bytes.
type shortPlan struct {
	at, posted      int // where src lies in a cell, and its size
	from, part      int // what of each src is for this member
	first, end      int // the members whose src it needs
	stride          int // from one block of dst to the next
	sender, follows int // a sole sender, which may be ahead, and how much it fetches of that one's next cell

	tooLong bool // an uneven job's blocks, for the cell

	collects collection
	// A line that another core has read may have left this one's cache, so src stands in for the cell where it can.
	readsSrc   bool
	prefetches bool // the others' parts, whose misses then overlap
}

// A collection is how dst is made.
type collection uint8

const (
	collectNothing collection = iota
	collectCopies
	collectPlain // a reduction of two or more operands, with nothing to divide or widen
	collectFold
	collectFromTree
)

// placeInCell returns where so much data starts. What does not fit beside the header starts on a line of its own.
func placeInCell(bytes int) int {
	if bytes > threshold.Inline {
		return threshold.Inline
	}
	return 0
}

func (s *short) plan(job *call.Job) (p shortPlan) {
	size, me := job.Element.Size, s.sync.Me
	from, n := job.SrcRange(mostParts(job) - 1)
	p.at, p.posted = placeInCell((from+n)*size), job.Src.Bytes()
	from, n = job.SrcRange(me - job.Local.First)
	p.from, p.part = from*size, n*size
	p.first, p.end = job.Sources(me)
	if job.Collective.Gathers() {
		p.stride = job.DstBlock * size
	}

	operands := p.end - p.first
	needsWidening := job.Wide && operands > 2
	switch {
	case job.Dst.Len() == 0:
	case !s.sync.Flat() && combinedInTree(job):
		p.collects = collectFromTree
	case !job.Collective.Reduces():
		p.collects = collectCopies
	case p.part > 0 && operands >= 2 && job.Divisor == 0 && !needsWidening:
		p.collects = collectPlain
	default:
		p.collects = collectFold
	}

	outlastsSrc := job.InPlace && (me >= 2 || job.Collective.Scatters())
	p.readsSrc = job.Src.Packed() && p.posted > 0 && !outlastsSrc
	// Where ranks share CPUs, or a sender is ahead, the lines are often here already.
	p.prefetches = p.part > buffer.Apart && p.collects != collectNothing && !job.Collective.OneWay() && s.segment.patience == meeting.Spins

	if sender, ok := s.soleSender(job); ok {
		p.sender, p.follows = sender, max(1, p.at+p.from+p.part)
	}
	if job.Collective.Scatters() && p.part > 2*buffer.Apart { // such a root is slower than its readers, who would take lines that it has yet to fill
		p.follows = min(1, p.follows)
	}
	return p
}

func (s *short) advance(job *call.Job, p *shortPlan, effort progress.Effort) error {
	if !s.running {
		if err := s.post(job, p); err != nil {
			return err
		}
		if effort == progress.Post && !s.ahead {
			return progress.Preempted
		}
	}
	if !s.ahead {
		if err := s.sync.Await(); err != nil {
			return err
		}
	}
	if p.collects == collectNothing {
		return nil
	}
	if job.Dst.Packed() {
		return s.collect(job, p, job.Dst.Memory())
	}
	packed := s.folder.Scratch(0, job.Dst.Bytes())
	if err := s.collect(job, p, packed); err != nil {
		return err
	}
	job.Dst.UnpackFrom(packed)
	return nil
}

func (s *short) post(job *call.Job, p *shortPlan) error {
	s.exposures.checkUnpinned()
	data, err := s.sync.Open()
	if err != nil {
		return err
	}
	switch own := data[p.at:][:p.posted]; {
	case p.posted == 0:
	case job.Src.Packed():
		copy(own, job.Src.Start(p.posted))
	default:
		job.Src.PackInto(own)
	}
	s.running = true
	if s.sync.Flat() {
		return s.arrive(job, p)
	}
	s.job, s.at = job, p.at
	err = s.sync.Arrive(job.Hash(), s)
	s.job = nil
	return err
}

// arrive posts the cell in a flat meeting, and starts fetching those of the next.
func (s *short) arrive(job *call.Job, p *shortPlan) error {
	err := s.sync.Arrive(job.Hash(), nil)
	s.sync.ClaimNextCell(p.at + p.posted)
	if p.follows > 0 {
		s.sync.FetchNextCell(p.sender, p.follows)
	}
	return err
}

// soleSender returns the one member that sends to this one, if it can run ahead: the root, or the other of two.
func (s *short) soleSender(job *call.Job) (member int, ok bool) {
	isRoot, runsAhead := s.sync.Me == job.Root, s.segment.staged() && s.sync.Flat()
	if job.Collective.FromRoot() {
		return job.Root, runsAhead && !isRoot
	}
	return 1 - job.Root, runsAhead && isRoot && job.Collective.ToRoot() && s.sync.Members == 2
}

// collect makes dst in packed memory.
func (s *short) collect(job *call.Job, p *shortPlan, result []byte) error {
	if p.collects == collectFromTree {
		return s.collectFromTree(job, p, result)
	}
	me := s.sync.Me
	part := func(member int) []byte {
		if member == me && p.readsSrc {
			return job.Src.Start(p.posted)[p.from:]
		}
		return s.sync.Posted(member)[p.at+p.from:]
	}
	for member := p.first; member < p.end && p.prefetches; member++ {
		if member != me {
			cache.WillRead(part(member)[:p.part])
		}
	}
	switch p.collects {
	case collectCopies:
		for member := p.first; member < p.end; member++ {
			copy(result[(member-p.first)*p.stride:], part(member)[:p.part])
		}
		return nil
	case collectPlain:
		start := func(member int) *byte { return &part(member)[0] }
		return fold.Left(&result[0], start(p.first), p.first+1, p.end, start, func(dst, left, right *byte) error {
			return job.Element.ReducePacked(dst, left, right, job.Dst.Len(), job.Reducer)
		})
	}
	return s.folder.Fold(job, job.Dst.Over(result), p.first, p.end, func(member int) buffer.Buffer { return job.Dst.Over(part(member)) })
}
