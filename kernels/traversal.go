package kernels

import "github.com/allfold/allfold/kernels/asm"

// Every total and aggregate is one traversal. Its input is slabs of rows of lanes, in row-major order, and it has a
// result for each lane of each slab: a whole slice is one slab of one lane, and an axis is the rows. It cuts that
// into pieces of at most a block of rows, has the aggregator's leaf reduce each, and totals the blocks' results.
// Cutting never changes the grouping, so neither do the layout and the number of workers.

// A piece is part of the input. Its steps and its first element are indices into that.
type piece struct {
	first             int
	slabs, n, lanes   int
	slabStep, rowStep int
}

func wholePiece(slabs, n, lanes int) piece { return piece{0, slabs, n, lanes, n * lanes, lanes} }

// stretch returns the piece of n elements in a row.
func stretch(first, n int) piece { return piece{first, 1, n, 1, n, 1} }

func (p *piece) len() int     { return p.slabs * p.n * p.lanes }
func (p *piece) results() int { return p.slabs * p.lanes }

// unbroken reports whether p's elements follow one another in the input.
func (p *piece) unbroken() bool {
	return p.lanes == p.rowStep && (p.slabs == 1 || p.slabStep == p.n*p.lanes)
}

// someSlabs returns up to so many slabs from one on, and someLanes likewise, of a piece with one slab.
func (p piece) someSlabs(from, count int) piece {
	p.first += from * p.slabStep
	p.slabs = min(count, p.slabs-from)
	return p
}

func (p piece) someLanes(from, count int) piece {
	p.first += from
	p.lanes = min(count, p.lanes-from)
	return p
}

// line returns the elements of one result.
func (p piece) line(result int) piece {
	return p.someSlabs(result/p.lanes, 1).someLanes(result%p.lanes, 1)
}

// packedIn returns where p's elements are, once they have been packed.
func (p *piece) packedIn(a array) matrix {
	return matrix{a, p.slabs, p.n, p.lanes, p.n * p.lanes * a.size, p.lanes * a.size}
}

// A cut divides a piece into parts whose results follow one another: by slabs, or else by lanes.
type cut struct {
	piece
	each int
}

func (c cut) parts() int {
	if c.slabs > 1 {
		return (c.slabs-1)/c.each + 1
	}
	return (c.lanes-1)/c.each + 1
}

// part returns one of the parts, and the index of its first result.
func (c cut) part(i int) (_ piece, result int) {
	if c.slabs > 1 {
		return c.someSlabs(i*c.each, c.each), i * c.each * c.lanes
	}
	return c.someLanes(i*c.each, c.each), i * c.each
}

const (
	// leafBytes of slabs stay in the first-level cache through all the passes of a leaf.
	leafBytes = 16 << 10
	// Long rows are cut into stretches of lanes, as wide as wideLeafBytes allow, since memory is slow to read in short ones.
	wideLeafBytes = 512 << 10
	// mostFinished results are rounded or mended at a time.
	mostFinished = 1 << 15
)

// A job is what the workers of one call share.
type job struct {
	source
	mask
	method method
	lift   liftFunc // a user's, or nil
	op     *kernel  // that the results are of
	// domain is the op for the elements of a leaf, and accumulator that for its results.
	domain, accumulator *kernel
	convert             mapping // to the domain's type
	wideSum             mapping // for SumAs of short integers: convert and total in one
	scale               mapping // from the domain's to the accumulator's, while a product is redone
	workers             int
}

// A worker is one goroutine's part in a job.
type worker struct {
	job
	workspace *workspace // or nil, until it needs one
}

func (w *worker) buffer(r role, e *elementType, n int) array {
	if w.workspace == nil {
		w.workspace = workspaces.Get().(*workspace)
	}
	return w.workspace.buffer(r, e, n)
}

func (w *worker) release() {
	if w.workspace != nil {
		w.workspace.release()
	}
}

// run sets dst to the results of a piece.
func (w *worker) run(dst array, p *piece) {
	switch {
	case p.results() == 0 || w.op.size == 0:
	case p.n == 0:
		w.op.element.repeat(dst, w.op.identity, p.results())
	case w.accumulator != w.op:
		w.finish(dst, *p)
	case w.isLeaf(p):
		w.leaf(dst, p)
	default:
		w.totals(dst, *p)
	}
	w.release()
}

// finish is totals, for an op that accumulates in another.
func (w *worker) finish(dst array, p piece) {
	if p.results() > mostFinished {
		c := cut{p, mostFinished}
		if p.slabs > 1 {
			c.each = max(1, mostFinished/p.lanes)
		}
		for i := range c.parts() {
			part, result := c.part(i)
			w.finish(dst.from(result), part)
		}
		return
	}
	results, widened := dst, w.accumulator.size != w.op.size
	if widened {
		wide := w.accumulator.element.borrow(p.results())
		defer wide.giveBack()
		results = wide.array
	}
	w.totals(results, p)
	if w.accumulator.flushes {
		w.mendProducts(results, p)
	}
	if widened {
		conversions[asm.Float32][w.op.kind].apply(dst, results, array{}, p.results())
	}
}

// totals sets dst to the accumulator's results for a piece.
func (w *worker) totals(dst array, p piece) {
	if w.isLeaf(&p) {
		w.leaf(dst, &p)
		return
	}
	if w.workers > 1 && p.len() >= leastParallel {
		if c, ok := w.cutForWorkers(p); ok {
			w.inParallel(dst, c)
			return
		}
	} else if m, ok := w.locate(&p); ok && w.readsAsItLies() {
		w.accumulator.totalsOf(dst, m)
		return
	}
	c, size := cut{piece: p, each: 1}, w.workingSize(&p)
	switch width := max(1, min(leafBytes, wideLeafBytes/min(p.n, asm.LongestBlock))/size); {
	case p.slabs > 1 && p.n <= asm.LongestBlock && p.unbroken():
		c.each = max(1, leafBytes/size/p.slabStep)
	case p.slabs > 1:
	case p.lanes > width:
		c.each = (p.lanes-1)/((p.lanes-1)/width+1) + 1 // all about as wide
	case p.n > asm.LongestBlock:
		w.totalBlocks(dst, p)
		return
	default:
		w.leaf(dst, &p)
		return
	}
	for i := range c.parts() {
		part, result := c.part(i)
		w.totals(dst.from(result), part)
	}
}

// isLeaf reports whether a piece is small enough to need no cutting.
func (w *worker) isLeaf(p *piece) bool {
	return p.n <= asm.LongestBlock && int64(p.len())*int64(w.workingSize(p)) <= leafBytes && (p.slabs == 1 || p.unbroken())
}

// workingSize returns the bytes that an element takes in a leaf, taking lanes of any size for the widest.
func (w *worker) workingSize(p *piece) int {
	if w.sumsWide(p) {
		return w.element.size
	}
	return max(8, w.element.size, w.domain.size)
}

// readsAsItLies reports whether the elements need no lifting and no skipping.
func (w *worker) readsAsItLies() bool {
	return w.method == byTotal && w.lift == nil && w.convert.kernel == nil && w.scale.kernel == nil && !w.skips()
}

// totalBlocks is totals for one slab of more than a block of rows. Its blocks are the slabs of another piece.
func (w *worker) totalBlocks(dst array, p piece) {
	unit := blockUnit(p.n)
	// The total of all blocks' totals groups them by units itself. Workers then meet once, rather than once a unit.
	if w.workers > 1 && p.len()/asm.LongestBlock <= wideLeafBytes/w.accumulator.size {
		unit = asm.LongestBlock
	}
	blocks := piece{p.first, p.n / unit, unit, p.lanes, unit * p.rowStep, p.rowStep}
	count := (p.n-1)/unit + 1
	terms := w.accumulator.element.borrow(count * p.lanes)
	w.totals(terms.array, blocks)
	if count > blocks.slabs {
		last := piece{p.first + blocks.slabs*blocks.slabStep, 1, p.n % unit, p.lanes, blocks.slabStep, p.rowStep}
		w.totals(terms.from(blocks.results()), last)
	}
	all := wholePiece(1, count, p.lanes)
	w.accumulator.totalsOfPacked(dst, terms.array, &all)
	terms.giveBack()
}

// leaf is totals for at most a block of rows: of one slab, or of several that are unbroken.
func (w *worker) leaf(dst array, p *piece) {
	switch {
	case w.method == byCount:
		w.count(dst, p)
	case w.method == byExtremes:
		w.extremes(dst, p)
	case w.method == byMoments:
		w.moments(dst, p)
	case w.sumsWide(p):
		w.sumWide(dst, p)
	default:
		x := w.lifted(p)
		if w.scale.kernel != nil {
			scaled := w.buffer(forScaling, w.accumulator.element, p.len())
			w.scale.apply(scaled, x, array{}, p.len())
			x = scaled
		}
		w.accumulator.totalsOfPacked(dst, x, p)
	}
}
