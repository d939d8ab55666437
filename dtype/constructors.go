package dtype

import "slices"

var elem = Layout{&layout{shape: shape{count: 1, block: 1}, bounds: interval{0, 1}}}

// Elem returns the layout of one element.
func Elem() Layout { return elem }

// Contiguous returns count copies of a layout, each one extent after the last.
func Contiguous(count int, of Layout) Layout {
	b := builder{name: "Contiguous"}
	return b.finish(b.block(b.nonNegative("count", count), b.child(of)))
}

// Vector returns count blocks of blockLen copies of a layout. The blocks start
// stride apart, counted in extents of that layout.
func Vector(count, blockLen, stride int, of Layout) Layout {
	return vector("Vector", count, blockLen, stride, of.Extent(), of)
}

// HVector is [Vector] with the stride counted in elements.
func HVector(count, blockLen, stride int, of Layout) Layout {
	return vector("HVector", count, blockLen, stride, 1, of)
}

func vector(name string, count, blockLen, stride, unit int, of Layout) Layout {
	b := builder{name: name}
	count, blockLen, child := b.nonNegative("count", count), b.nonNegative("blockLen", blockLen), b.child(of)
	if count == 0 || blockLen == 0 {
		return b.finish(layout{})
	}
	if count == 1 {
		stride = 0
	}
	return b.finish(b.repeat(b.block(blockLen, child), count, b.mul(stride, unit)))
}

// Indexed returns blocks of blockLens[i] copies of a layout. Block i starts at
// displs[i], counted in extents of that layout.
func Indexed(blockLens, displs []int, of Layout) Layout {
	return indexed("Indexed", blockLens, displs, of.Extent(), of)
}

// HIndexed is [Indexed] with the displacements counted in elements.
func HIndexed(blockLens, displs []int, of Layout) Layout {
	return indexed("HIndexed", blockLens, displs, 1, of)
}

func indexed(name string, blockLens, displs []int, unit int, of Layout) Layout {
	b := builder{name: name}
	if l, ok := b.indexed(blockLens, displs, unit, b.child(of)); ok {
		return l
	}
	return b.blocks(blockLens, displs, unit, func(int) Layout { return of })
}

// Struct is [HIndexed] with a layout of its own for each block.
func Struct(blockLens, displs []int, of []Layout) Layout {
	b := builder{name: "Struct"}
	b.sameLength("blockLens", len(blockLens), "of", len(of))
	return b.blocks(blockLens, displs, 1, func(i int) Layout { return of[i] })
}

// Subarray returns a box within a row-major array of copies of a layout. Along
// dimension d the array has sizes[d] of them, and the box takes subsizes[d]
// from starts[d] on. The extent is that of the whole array.
func Subarray(sizes, subsizes, starts []int, of Layout) Layout {
	b := builder{name: "Subarray"}
	b.sameLength("sizes", len(sizes), "subsizes", len(subsizes))
	b.sameLength("sizes", len(sizes), "starts", len(starts))
	if len(sizes) == 0 || len(sizes) > maxDepth {
		b.fail("sizes has %d dimensions; want 1 to %d", len(sizes), maxDepth)
	}
	box, stride := layout{shape: b.child(of).shape}, of.Extent()
	for d, size := range slices.Backward(sizes) {
		if b.err != nil {
			break
		}
		if size < 0 || subsizes[d] < 0 || starts[d] < 0 || subsizes[d] > size-starts[d] {
			b.fail("in dimension %d, subsize %d from start %d does not lie within size %d", d, subsizes[d], starts[d], size)
			break
		}
		box = b.shift(b.repeat(box, subsizes[d], stride), b.mul(starts[d], stride))
		stride = b.mul(stride, size)
	}
	b.depth += len(sizes) - 1
	return b.finish(layout{shape: box.shape, bounds: interval{0, stride}, marked: true})
}

// Resized returns a layout's elements with another lower bound and extent.
// As in MPI, these stick: a layout built on it takes its bounds from its
// resized parts alone.
func Resized(of Layout, lb, extent int) Layout {
	b := builder{name: "Resized"}
	return b.finish(layout{shape: b.child(of).shape, bounds: interval{lb, b.add(lb, extent)}, marked: true})
}
