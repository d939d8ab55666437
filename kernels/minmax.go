package kernels

import "github.com/allfold/allfold/kernels/asm"

// bounding is the method of MinMax.
var bounding = method{domain: boundsDomain, leaf: (*worker).extremes, alone: (*worker).extremesOfEach, short: extremesOfShort}

// bounds are nil without assembly, and for halves.
var bounds = lazy[[asm.Kinds]asm.Bounds]{make: func() *[asm.Kinds]asm.Bounds { return bestOfEach(asm.AllBounds()) }}

func boundsDomain(from asm.Kind, stepwise bool) *kernel {
	if isHalf(from) && !stepwise {
		from = asm.Float32
	}
	return &minima.get()[from]
}

func (w *worker) extremesOfEach(p *piece) array {
	x := w.converted(p)
	valid := w.validity(p, x)
	both := w.buffer(forResults, w.domain.element, 2*p.n)
	for i, k := range [...]*kernel{w.domain, &maxima.get()[w.domain.kind]} {
		into := both.from(i * p.n)
		if filled := w.skipInto(into, x, valid, p.n, k.identity); filled != into {
			w.domain.element.copy(into, filled, p.n)
		}
	}
	dst := w.buffer(forLifting, w.op.element, p.n)
	interleave(dst, both, p.n)
	return dst
}

func (w *worker) extremes(dst array, p *piece) {
	results, kind := p.results(), w.domain.kind
	x := w.converted(p)
	valid := w.validity(p, x)
	pairs := array{dst.first, 2 * x.size}
	if w.convert.kernel != nil {
		pairs.first = w.buffer(forLifting, w.domain.element, 2*results).first
	}
	if !w.boundLines(pairs, x, valid, p) {
		both := w.buffer(forResults, w.domain.element, 2*results)
		for i, k := range [...]*kernel{&minima.get()[kind], &maxima.get()[kind]} {
			k.totalsOfPacked(both.from(i*results), w.skip(x, valid, p.len(), k.identity), p)
		}
		interleave(pairs, both, results)
	}
	if w.convert.kernel != nil {
		conversions[kind][w.op.kind].apply(array{dst.first, 2}, array{pairs.first, x.size}, array{}, 2*results)
	}
}

// boundLines takes one pass over each line, if it can. A line's first element that is kept stands in for those that are not.
func (w *worker) boundLines(pairs, x array, valid validity, p *piece) (done bool) {
	bound := mapping{bounds.get()[w.domain.kind], true}
	if bound.kernel == nil || p.lanes > 1 || p.n < longSlab || valid != nil && p.slabs > 1 && p.n%64 != 0 {
		return false
	}
	for slab := range p.slabs {
		first := slab * p.n
		kept := w.firstKept(x, valid, first, first+p.n)
		if kept < 0 {
			w.domain.element.copy(array{pairs.from(slab).first, x.size}, ranges.get()[w.domain.kind].identity, 2)
			continue
		}
		bound.sum(pairs.from(slab), w.skip(x.from(first), valid.from(first), p.n, x.from(kept)), p.n)
	}
	return true
}

// firstKept returns the first of some elements that is not skipped, or -1.
func (w *worker) firstKept(x array, valid validity, from, to int) int {
	for i := nextValid(valid.words(), from, to); i < to; i = nextValid(valid.words(), i+1, to) {
		if w.fillNaNs.kernel == nil || !encodings[w.domain.kind].isNaN(loadBits(x.from(i))) {
			return i
		}
	}
	return -1
}

func extremesOfShort(a *aggregator, dst array, s *short) (done bool) {
	kind, pair := asm.Kind(a.kind), dst
	var wide Range[float32]
	if isHalf(kind) {
		kind, pair = asm.Float32, stackArray(&wide)
	}
	bound := bounds.get()[kind]
	switch {
	case bound == nil:
		return false
	case s.kept() == 0:
		a.op.element.copy(dst, a.op.identity, 1)
		return true
	}
	s.convert(asm.Kind(a.kind), kind, 4)
	if s.nulls {
		s.fillNulls(loadBits(s.from(nextValid(s.valid[1:], 0, s.n))))
	}
	bound(pair.first, s.first, nil, s.n)
	if pair != dst {
		conversions[kind][a.kind].kernel(dst.first, pair.first, nil, 2)
	}
	return true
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
