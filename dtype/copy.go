package dtype

import "unsafe"

// Copy sets the elements of dst to those of src, in order. It packs, unpacks
// or changes the layout, with no temporary.
//
// If the lengths differ, dst names an element twice, or the views overlap
// without being the same, Copy returns an error and writes nothing.
func Copy[T any](dst, src View[T]) error {
	n, size := dst.n, int(unsafe.Sizeof(*dst.base))
	to, from := unsafe.Pointer(dst.base), unsafe.Pointer(src.base)
	distance := int(uintptr(from) - uintptr(to))
	// The usual views, if their spans do not meet, need no other check.
	switch {
	case n != src.n || n == 0 || size == 0:
	case dst.outline == nil && src.outline == nil:
		block := max(dst.form.Block(), src.form.Block())
		count := n
		if block == 0 {
			count, block = 1, n
		} else if block > 1 {
			count /= block
		}
		bytes := block * size
		dstStride, dstFits := dst.form.StrideOf(block, bytes)
		srcStride, srcFits := src.form.StrideOf(block, bytes)
		if dstFits && srcFits && !runSpan(count, bytes, dstStride).meets(runSpan(count, bytes, srcStride).shift(distance)) {
			copyBlocks[T](to, from, count, block, dstStride, srcStride)
			return nil
		}
	case dst.outline == nil && dst.form == 0:
		if o := src.outline; o.Offsets != nil && !o.span.shift(distance).meets(interval{0, n * size}) {
			packIndexed(o.Offsets[src.form:], from, unsafe.Slice((*one[T])(to), n), false)
			return nil
		}
		if src.handle().avoids(to, n*size, size) {
			packView[T](src.handle(), to, false)
			return nil
		}
	case src.outline == nil && src.form == 0:
		if dst.Writable() == nil && dst.handle().avoids(from, n*size, size) {
			packView[T](dst.handle(), from, true)
			return nil
		}
	case dst.outline == src.outline && n == dst.outline.n:
		o := dst.outline
		if row, ok := o.loop.body.onlyLoop(); ok && o.apart && !o.span.meets(o.span.shift(distance)) {
			copyGrid[T](to, from, row.block, &axis{o.count, o.stride, o.stride}, &axis{row.count, row.stride * size, row.stride * size})
			return nil
		}
	}
	return copyViews(dst, src)
}

func runSpan(count, blockBytes, stride int) interval {
	reach := (count - 1) * stride
	return interval{min(0, reach), max(0, reach) + blockBytes}
}

// avoids reports whether h's span, or that of each piece, lies outside some bytes. It may say no if it is costly to tell.
func (h handle) avoids(first unsafe.Pointer, bytes, size int) bool {
	span := interval{0, h.n * size}
	switch o := h.outline; {
	case o != nil && o.loop.body != nil && o.loop.body.joint == nil:
		span = o.span
	case o != nil && o.joined():
		from, end := o.loop.body.partsOf(int(h.form), h.n)
		for i := from; i < end; i++ {
			piece := &o.loop.body.joint.pieces[i]
			if piece.span.shift(int(uintptr(piece.base) - uintptr(first))).meets(interval{0, bytes}) {
				return false
			}
		}
		return true
	case !h.isSpaced():
		return false
	case h.form != 0:
		span = runSpan(h.form.Blocks(h.n), h.form.Block()*size, h.form.Stride())
	}
	return !span.shift(int(uintptr(h.base) - uintptr(first))).meets(interval{0, bytes})
}

// packView copies the elements of a view to adjacent ones that it avoids, or back.
func packView[T any](h handle, packed unsafe.Pointer, unpack bool) {
	switch o := h.outline; {
	case h.isSpaced():
		loop := shape{count: 1, block: h.n}
		if h.form != 0 {
			loop = shape{count: h.form.Blocks(h.n), stride: h.form.Stride(), block: h.form.Block()}
		}
		pack[T](h.base, packed, &loop, h.form.Skip(), h.n, unpack)
	case o.joined() && h.n == o.n && o.loop.body.joint.areSlices:
		packSlices[T](o.loop.body.joint.handles, packed, unpack)
	case o.joined():
		packPieces[T](o.loop.body, int(h.form), h.n, packed, unpack)
	default:
		pack[T](h.base, packed, &o.loop, int(h.form), h.n, unpack)
	}
}

// packSlices is packPieces for all of a Concat of slices.
func packSlices[T any](pieces []handle, packed unsafe.Pointer, unpack bool) {
	done := 0
	for i := range pieces {
		to, from, n := at[T](packed, done), (*T)(pieces[i].base), pieces[i].n
		if unpack {
			to, from = from, to
		}
		done += n
		copyAdjacent(unsafe.Slice(to, n), unsafe.Slice(from, n))
	}
}

// packPieces is pack for the body of a Concat.
func packPieces[T any](body *list, from, n int, packed unsafe.Pointer, unpack bool) {
	i, within := body.find(from)
	for done := 0; done < n; i, within = i+1, 0 {
		piece := &body.joint.pieces[i]
		some := min(n-done, piece.n-within)
		adjacent := at[T](packed, done)
		done += some
		if !piece.loop.dense() {
			pack[T](piece.base, unsafe.Pointer(adjacent), &piece.loop, piece.first+within, some, unpack)
			continue
		}
		to, from := adjacent, at[T](piece.base, within)
		if unpack {
			to, from = from, to
		}
		copyAdjacent(unsafe.Slice(to, some), unsafe.Slice(from, some))
	}
}

// copyViews is Copy for any arguments.
func copyViews[T any](dst, src View[T]) error {
	if err := dst.Writable(); err != nil {
		return err
	}
	if err := src.Err(); err != nil {
		return err
	}
	if dst.Len() != src.Len() {
		return badArgument("dst has %d elements and src %d; the lengths must be equal", dst.Len(), src.Len())
	}
	var to, from region
	to.set(dst.handle(), sizeOf[T]())
	from.set(src.handle(), sizeOf[T]())
	return copyChecked[T](&to, &from)
}

func copyChecked[T any](dst, src *region) error {
	switch sharing := dst.sharing(src); {
	case sharing == Partial:
		return badArgument("dst overlaps src without being the same elements in the same order")
	case sharing == Same || dst.size == 0 || dst.n == 0:
	case dst.joined() || src.joined():
		for at := 0; at < dst.n; {
			to := dst.pieceAt(at, dst.n-at)
			from := src.pieceAt(at, to.n)
			to.narrow(0, from.n)
			copyRegion[T](&to, &from)
			at += from.n
		}
	default:
		copyRegion[T](dst, src)
	}
	return nil
}

func copyRegion[T any](dst, src *region) {
	switch {
	case dst.loop.dense():
		pack[T](src.base, dst.base, &src.loop, src.first, src.n, false)
	case src.loop.dense():
		pack[T](dst.base, src.base, &dst.loop, dst.first, dst.n, true)
	case copyAsGrid[T](dst, src):
	case dst.offsets() != nil && src.offsets() != nil:
		copyIndexed[one[T]](dst.base, dst.offsets(), src.base, src.offsets())
	default:
		copyInStep[T](dst, src)
	}
}

// copyInStep cuts two regions of one length into runs of equal Count and Block.
func copyInStep[T any](dst, src *region) {
	var a, b Cursor[T]
	a.region, b.region = *dst, *src
	a.seek(dst.first)
	b.seek(src.first)
	for x, y := a.Run(), b.Run(); x.Count > 0; x, y = a.Run(), b.Run() {
		block := min(x.Block, y.Block)
		x, y = x.Cut(block), y.Cut(block)
		count := min(x.Count, y.Count)
		copyBlocks[T](unsafe.Pointer(x.First), unsafe.Pointer(y.First), count, block, x.Stride, y.Stride)
		a.advance(count * block)
		b.advance(count * block)
	}
}
