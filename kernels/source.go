package kernels

import (
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels/asm"
)

// A source is the input of a job.
type source struct {
	element *elementType
	// If it is one run, array is its first element, and its blocks are stride bytes apart. A block of 0 stands for all.
	array
	block, stride int
	view          *anyView // unless the elements are adjacent. It lies on the caller's stack
}

func (s *source) isAdjacent() bool { return s.first != nil && s.block == 0 }

// openView accepts a view that has no error.
func openView[T any](s *source, x *dtype.View[T]) {
	if elements, adjacent := x.Contiguous(); adjacent {
		s.array = arrayOf(elements)
		return
	}
	s.view = erase(x)
	if run, regular := x.Run(); regular {
		s.array, s.block, s.stride = arrayAt(run.First), run.Block, run.Stride
	}
}

// locate returns where a piece lies, if its strides are regular and no row has gaps.
func (s *source) locate(p *piece) (_ matrix, ok bool) {
	if s.isAdjacent() {
		return matrix{s.from(p.first), p.slabs, p.n, p.lanes, p.slabStep * s.size, p.rowStep * s.size}, true
	}
	if s.block <= 1 {
		return matrix{}, false
	}
	within := p.first % s.block
	m := matrix{s.after(p.first/s.block*s.stride + within*s.size), p.slabs, p.n, p.lanes, p.slabStep / s.block * s.stride, p.rowStep * s.size}
	if within+(p.n-1)*p.rowStep+p.lanes <= s.block { // a slab lies in a block
		return m, p.slabs == 1 || p.slabStep%s.block == 0
	}
	m.rowStride = p.rowStep / s.block * s.stride
	return m, p.lanes > 1 && p.rowStep%s.block == 0 && within+p.lanes <= s.block
}

// read returns n elements from one on. They are in dst, unless they are adjacent where they lie.
func (s *source) read(dst array, from, n int) array {
	if s.isAdjacent() {
		return s.from(from)
	}
	if s.element.plain && s.block == 1 && packLanes(dst, s.after(from*s.stride), n, s.stride) {
		return dst
	}
	return s.element.pack(dst, *s.view, from, n)
}

// stretches returns how many stretches of the input a leaf's piece consists of, and their length.
func (p *piece) stretches() (count, n int) {
	if p.unbroken() {
		return 1, p.len()
	}
	return p.n, p.lanes
}

// packed returns the elements of a leaf's piece, side by side.
func (w *worker) packed(p *piece) array {
	count, n := p.stretches()
	if count == 1 && w.isAdjacent() {
		return w.from(p.first)
	}
	dst := w.buffer(forPacking, w.element, p.len())
	if count == 1 {
		return w.read(dst, p.first, n)
	}
	for i := range count {
		into := dst.from(i * n)
		if x := w.read(into, p.first+i*p.rowStep, n); x != into {
			w.element.copy(into, x, n)
		}
	}
	return dst
}

// converted is packed, in the domain's type. It is not for a user's lift.
func (w *worker) converted(p *piece) array {
	if w.convert.kernel == nil {
		return w.packed(p)
	}
	dst := w.buffer(forConverting, w.domain.element, p.len())
	count, n := p.stretches()
	var room array
	if !w.isAdjacent() {
		room = w.buffer(forPacking, w.element, n)
	}
	for i := range count {
		w.convert.apply(dst.from(i*n), w.read(room, p.first+i*p.rowStep, n), array{}, n)
	}
	return dst
}

// lifted returns the elements of a leaf's piece in the domain's type, with its identity for those that are skipped.
func (w *worker) lifted(p *piece) array {
	if w.lift == nil {
		x := w.converted(p)
		return w.skip(x, w.validity(p, x), p.len(), w.domain.identity)
	}
	x := w.packed(p)
	dst := w.buffer(forLifting, w.op.element, p.len())
	w.lift(dst, x, w.validity(p, x), p.len())
	if w.convert.kernel == nil {
		return dst
	}
	wide := w.buffer(forConverting, w.domain.element, p.len())
	w.convert.apply(wide, dst, array{}, p.len())
	return wide
}

// These are the Map kernels for the chosen instruction set.
var (
	conversions            [asm.Kinds][asm.Kinds]mapping
	nanFillings, wideSums  [asm.Kinds]mapping
	nullFillings           [len(asm.FillNulls)]mapping
	gatherings             [len(asm.Gather)]mapping
	packings               [len(asm.Pack)][len(asm.Pack[0])]mapping
	numberTest, difference mapping
)

func installMappings() {
	for from := range conversions {
		nanFillings[from] = mappingOf(asm.FillNaNs[from])
		if isFloat(asm.Kind(from)) {
			nanClearers[from] = floatNaNClearer(asm.ClearNaNs[from])
		}
		wideSums[from] = mappingOf(asm.WideSum[from])
		for to := range conversions[from] {
			conversions[from][to] = mappingOf(asm.Convert[from][to])
		}
	}
	for log2 := range nullFillings {
		nullFillings[log2] = mappingOf(asm.FillNulls[log2])
		gatherings[log2] = mappingOf(asm.Gather[log2])
		for step := range packings[log2] {
			packings[log2][step] = mappingOf(asm.Pack[log2][step])
		}
	}
	wideSums[asm.Float32] = mappingOf(asm.SumAsFloat64)
	numberTest, difference = mappingOf(asm.IsNumber), mappingOf(asm.Subtract)
}
