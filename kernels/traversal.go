package kernels

import "github.com/allfold/allfold/kernels/asm"

// Every total and aggregate is one traversal. Its input is slabs of rows of lanes, in row-major order, and it has a
// result for each lane of each slab: a whole slice is one slab of one lane, and an axis is the rows. It cuts that
// into pieces of at most a block of rows, has the aggregator's leaf reduce each, and totals the blocks' results.
// Cutting never changes the grouping, so neither do the layout and the number of workers.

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
	method *method  // nil for a total of the lifted elements
	lift   liftFunc // a user's, or nil
	op     *kernel  // that the results are of
	// domain is the op for the elements of a leaf, and accumulator that for its results.
	domain, accumulator *kernel
	convert             mapping // to the domain's type
	wideSum             mapping // for SumAs into a wider type: convert and total in one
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
		w.finish(dst, p)
	default:
		w.totals(dst, p)
	}
	w.release()
}

// finish is totals, for an op that accumulates in another.
func (w *worker) finish(dst array, p *piece) {
	if p.results() > mostFinished {
		c := cut{p, mostFinished}
		if p.slabs > 1 {
			c.each = max(1, mostFinished/p.lanes)
		}
		var part piece
		for i := range c.parts() {
			w.finish(dst.from(c.part(&part, i)), &part)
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
	if mend := w.accumulator.mend; mend != nil {
		mend(forBuiltinCode(w), results, *p)
	}
	if widened {
		conversions[asm.Float32][w.op.kind].apply(dst, results, array{}, p.results())
	}
}

// totals sets dst to the accumulator's results for a piece.
func (w *worker) totals(dst array, p *piece) {
	if w.isLeaf(p) {
		w.leaf(dst, p)
		return
	}
	if w.workers > 1 && p.len() >= leastParallel {
		if c, ok := w.cutForWorkers(p); ok {
			w.inParallel(dst, c)
			return
		}
	} else if m, ok := w.locate(p); ok && w.readsAsItLies() {
		w.accumulator.totalsOf(dst, m)
		return
	}
	c, size, rows := cut{piece: p, each: 1}, w.workingSize(p), w.leafRows(p)
	switch width := max(1, min(leafBytes, wideLeafBytes/min(p.n, rows))/size); {
	case p.slabs > 1 && p.n <= rows && p.unbroken():
		c.each = max(1, leafBytes/size/p.slabStep)
	case p.slabs > 1:
	case p.lanes > width:
		c.each = (p.lanes-1)/((p.lanes-1)/width+1) + 1 // all about as wide
	case p.n > rows:
		w.totalBlocks(dst, p)
		return
	default:
		w.leaf(dst, p)
		return
	}
	var part piece
	for i := range c.parts() {
		w.totals(dst.from(c.part(&part, i)), &part)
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
	return w.method == nil && w.lift == nil && w.convert.kernel == nil && w.scale.kernel == nil && !w.skips()
}

// totalBlocks is totals for one slab of more than a block of rows. Its blocks are the slabs of another piece.
func (w *worker) totalBlocks(dst array, p *piece) {
	unit := w.unitOf(p)
	// The total of all blocks' totals groups them by units itself. Workers then meet once, rather than once a unit.
	if w.workers > 1 && p.len()/asm.LongestBlock <= wideLeafBytes/w.accumulator.size {
		unit = asm.LongestBlock
	}
	whole, count := p.n/unit, (p.n-1)/unit+1
	terms := w.accumulator.element.borrow(count * p.lanes)
	var part piece
	part.setRows(p, 0, whole, unit)
	w.totals(terms.array, &part)
	if count > whole {
		part.setRows(p, whole*unit, 1, p.n%unit)
		w.totals(terms.from(whole*p.lanes), &part)
	}
	part.setWhole(1, count, p.lanes)
	w.accumulator.totalsOfPacked(dst, terms.array, &part)
	terms.giveBack()
}

// leaf is totals for at most a block of rows: of one slab, or of several that are unbroken.
func (w *worker) leaf(dst array, p *piece) {
	switch {
	case w.method != nil:
		w.method.leaf(forBuiltinCode(w), dst, forBuiltinCode(p))
	case w.sumsWide(p):
		w.sumWide(dst, p)
	case w.sumOfNumbers != nil && w.bitmap == nil && p.lanes == 1:
		x := w.converted(p)
		w.sumOfNumbers.totalBlocks(nil, dst.first, x.first, x.first, p.slabs, p.n, p.n*x.size)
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
