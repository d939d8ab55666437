package kernels

var zeroBits uint64

// From longSlab rows on, a line of one lane is worth a call of its own.
const longSlab = 16

func (w *worker) sumsWide(p *piece) bool {
	return w.wideSum.kernel != nil && p.lanes == 1 && p.n >= longSlab && w.fillNaNs.kernel == nil
}

// sumWide is the leaf of SumAs for lines that its kernel converts as it adds them.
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
