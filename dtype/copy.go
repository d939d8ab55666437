package dtype

// Copy sets the elements of dst to those of src, in order. It packs, unpacks
// or changes the layout, with no temporary.
//
// If the lengths differ, dst names an element twice, or the views overlap
// without being the same, Copy returns an error and writes nothing.
func Copy[T any](dst, src View[T]) error {
	if !dst.apart {
		if err := dst.Writable(); err != nil {
			return err
		}
	}
	if src.err != nil {
		return src.err
	}
	if dst.n != src.n {
		return badArgument("dst has %d elements and src %d; the lengths must be equal", dst.n, src.n)
	}
	switch sharing := dst.sharing(&src.region); {
	case sharing == Partial:
		return badArgument("dst overlaps src without being the same elements in the same order")
	case sharing == Same || dst.size == 0:
	case dst.joined() || src.joined():
		for at := 0; at < dst.n; {
			to := dst.pieceAt(at, dst.n-at)
			from := src.pieceAt(at, to.n)
			to.narrow(0, from.n)
			copyRegion[T](&to, &from)
			at += from.n
		}
	default:
		copyRegion[T](&dst.region, &src.region)
	}
	return nil
}

func copyRegion[T any](dst, src *region) {
	switch {
	case dst.loop.dense():
		(&packer[T]{spread: src.base, packed: dst.base}).walk(&src.loop, src.first, src.n)
	case src.loop.dense():
		(&packer[T]{spread: dst.base, packed: src.base, unpack: true}).walk(&dst.loop, dst.first, dst.n)
	case dst.offsets() != nil && src.offsets() != nil:
		copyIndexed[T](dst.base, dst.offsets(), src.base, src.offsets())
	default:
		inStep(View[T]{region: *dst}.Cursor(0), View[T]{region: *src}.Cursor(0), copyRun)
	}
}

// inStep shows visit two views of one length as runs of equal Count and Block, until it returns false.
func inStep[T any](a, b Cursor[T], visit func(a, b Run[T]) bool) bool {
	for x, y := a.Run(), b.Run(); x.Count > 0; x, y = a.Run(), b.Run() {
		x, y = x.Cut(min(x.Block, y.Block)), y.Cut(min(x.Block, y.Block))
		x.Count = min(x.Count, y.Count)
		y.Count = x.Count
		if !visit(x, y) {
			return false
		}
		a.advance(x.Count * x.Block)
		b.advance(x.Count * x.Block)
	}
	return true
}
