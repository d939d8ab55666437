package kernels

import (
	"math"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels/asm"
)

// These are the leaves of the built-in aggregators that are more than a total of lifted
// elements. Each makes a few totals of a piece's plain numbers, and puts those together.

var (
	zeroBits, oneInt64 = uint64(0), int64(1)
	int64s             = plainTypes[8]
)

// From longSlab rows on, a line of one lane is worth a call of its own.
const longSlab = 16

func (w *worker) sumsWide(p *piece) bool {
	return w.wideSum.kernel != nil && p.lanes == 1 && p.n >= longSlab
}

// sumWide is the leaf of SumAs for lines of short integers. They need no converted copy, since their order is free.
func (w *worker) sumWide(dst array, p *piece) {
	x := w.packed(p)
	if valid := w.validity(p, x); valid != nil {
		filled := w.buffer(forFilling, w.element, p.len())
		fillNulls(w.element, filled, x, valid, p.len(), array{pointer(&zeroBits), x.size})
		x = filled
	}
	for slab := range p.slabs {
		w.wideSum.sum(dst.from(slab), x.from(slab*p.n), p.n)
	}
}

// count is the leaf of Count. Its domain is float64 if it skips NaNs.
func (w *worker) count(dst array, p *piece) {
	var x array
	if w.fillNaNs.kernel != nil || w.clearNaNs != nil {
		x = w.converted(p)
	}
	w.countValid(sliceOf[int64](dst, p.results()), p, x, w.validity(p, x))
}

func (w *worker) countValid(dst []int64, p *piece, x array, valid validity) {
	switch skipsNaNs := w.fillNaNs.kernel != nil; {
	case !skipsNaNs && valid == nil:
		for i := range dst {
			dst[i] = int64(p.n)
		}
	case !skipsNaNs && len(dst) == 1:
		dst[0] = int64(valid.count())
	default:
		sums[asm.Int64].totalsOfPacked(arrayOf(dst), w.ones(x, valid, p.len()), p)
	}
}

// ones returns an int64 for each of n elements: 0 if it is skipped, and else 1.
func (w *worker) ones(x array, valid validity, n int) array {
	ones := w.buffer(forFilling, int64s, n)
	if w.fillNaNs.kernel != nil {
		numberTest.apply(ones, x, array{}, n)
	} else {
		fill(sliceOf[int64](ones, n), oneInt64)
	}
	if valid != nil {
		fillNulls(int64s, ones, ones, valid, n, arrayAt(&zeroBits))
	}
	return ones
}

func fill[T any](dst []T, x T) {
	const few = 16
	for i := range min(few, len(dst)) {
		dst[i] = x
	}
	for done := few; done < len(dst); done *= 2 {
		copy(dst[done:], dst[:done])
	}
}

// extremes is the leaf of MinMax.
func (w *worker) extremes(dst array, p *piece) {
	results, kind := p.results(), w.domain.kind
	x := w.converted(p)
	valid := w.validity(p, x)
	both := array{dst.first, w.domain.size}
	if results > 1 || w.convert.kernel != nil {
		both = w.buffer(forResults, w.domain.element, 3*results)
	}
	for i, k := range [...]*kernel{&minima[kind], &maxima[kind]} {
		k.totalsOfPacked(both.from(i*results), w.skip(x, valid, p.len(), k.identity), p)
	}
	if w.convert.kernel != nil {
		halves := array{both.from(2 * results).first, 2}
		conversions[kind][w.op.kind].apply(halves, both, array{}, 2*results)
		both = halves
	}
	if both.first != dst.first {
		interleave(dst, both, results)
	}
}

// interleave makes n pairs of the first n elements of both, and the next n.
func interleave(dst, both array, n int) {
	switch both.size {
	case 1:
		interleaveAs[uint8](dst, both, n)
	case 2:
		interleaveAs[uint16](dst, both, n)
	case 4:
		interleaveAs[uint32](dst, both, n)
	default:
		interleaveAs[uint64](dst, both, n)
	}
}

func interleaveAs[T any](dst, both array, n int) {
	pairs, least, greatest := sliceOf[Range[T]](dst, n), sliceOf[T](both, n), sliceOf[T](both.from(n), n)
	for i := range pairs {
		pairs[i] = Range[T]{least[i], greatest[i]}
	}
}

// moments is the leaf of MeanVar. It takes two passes: for a first mean, and for the deviations
// from that. Their sum would be 0 but for rounding, and so corrects both the mean and M2.
func (w *worker) moments(dst array, p *piece) {
	results, n, zero := p.results(), p.len(), arrayAt(&zeroBits)
	room := w.buffer(forResults, w.domain.element, 4*results)
	counts, means := sliceOf[int64](room, results), sliceOf[float64](room.from(results), results)
	residues, squares := sliceOf[float64](room.from(2*results), results), sliceOf[float64](room.from(3*results), results)

	x := w.converted(p)
	valid := w.validity(p, x)
	w.countValid(counts, p, x, valid)
	w.domain.totalsOfPacked(arrayOf(means), w.skip(x, valid, n, zero), p)
	for i, count := range counts {
		means[i] /= float64(count)
	}

	deviations := w.buffer(forFilling, w.domain.element, n)
	subtractMeans(deviations, x, p, means, residues)
	w.skipInto(deviations, deviations, valid, n, zero)
	w.domain.totalsOfPacked(arrayOf(residues), deviations, p)
	sumSquares(squares, deviations, p)

	for i, all := 0, sliceOf[Moments](dst, results); i < results; i++ {
		all[i] = corrected(counts[i], means[i], residues[i], squares[i])
		if !isFinite(all[i].M2) {
			w.mendMoments(&all[i], wholePiece(p.slabs, p.n, p.lanes).line(i), sliceOf[float64](x, n), valid)
		}
	}
}

// mendMoments redoes a line of finite numbers whose sums have overflowed. It merges
// them one by one, so the mean stays finite, and M2 overflows only if it is that large.
func (w *worker) mendMoments(dst *Moments, line piece, x []float64, valid validity) {
	var merged Moments
	for row := range line.n {
		i := line.first + row*line.rowStep
		if !isValid(valid.words(), i) || w.fillNaNs.kernel != nil && math.IsNaN(x[i]) {
			continue
		}
		if !isFinite(x[i]) {
			return
		}
		next := Moments{N: 1, Mean: x[i]}
		momentsMerge.reduceChunk(forAssembly(&merged), forAssembly(&merged), forAssembly(&next), 1)
	}
	*dst = merged
}

// subtractMeans sets dst to a piece's packed elements x, less each result's mean. It needs room for as many numbers.
func subtractMeans(dst, x array, p *piece, means, room []float64) {
	if p.lanes == 1 && p.n >= longSlab {
		for slab := range p.slabs {
			difference.apply(dst.from(slab*p.n), x.from(slab*p.n), arrayAt(&means[slab]), p.n)
		}
		return
	}
	m := p.packedIn(dst)
	for i, mean := range means {
		room[i] = -mean
	}
	// One call serves a row of all slabs, or all rows of a slab, whichever are more.
	calls, step, count, stride, meansStep, meansStride := m.n, m.rowStride, m.slabs, m.slabStride, 0, m.rowStride
	if m.slabs < m.n {
		calls, step, count, stride, meansStep, meansStride = m.slabs, m.slabStride, m.n, m.rowStride, m.rowStride, 0
	}
	for i := range calls {
		run := func(a array, offset, stride int) dtype.Run[float64] {
			return dtype.Run[float64]{First: firstOf[float64](a.after(offset)), Count: count, Block: m.lanes, Stride: stride}
		}
		reduceRun(&sums[asm.Float64], run(m.array, i*step, stride), run(x, i*step, stride), run(arrayOf(room), i*meansStep, meansStride))
	}
}

// sumSquares totals the rounded squares of a piece's packed elements, which it may overwrite.
func sumSquares(dst []float64, x array, p *piece) {
	sum := &sums[asm.Float64]
	if dot := dots[asm.Float64]; dot != nil && p.lanes == 1 && p.n >= longSlab {
		sum.totalBlocks(dot, base(dst), x.first, x.first, p.slabs, p.n, p.n*x.size)
		return
	}
	products[asm.Float64].reduce(x.first, x.first, x.first, p.len())
	sum.totalsOfPacked(arrayOf(dst), x, p)
}

// corrected takes the sums of the deviations from a mean, and of their squares.
func corrected(count int64, mean, residue, squares float64) Moments {
	switch {
	case count == 0:
		return Moments{}
	case !isFinite(mean):
		return Moments{count, mean, math.NaN()}
	case !isFinite(squares):
		return Moments{count, mean, squares}
	}
	shift := residue / float64(count)
	m2 := squares - float64(residue*shift) // the conversion keeps the compiler from fusing
	if m2 < 0 {
		m2 = 0
	}
	return Moments{count, mean + shift, m2}
}
