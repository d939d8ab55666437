package dtype

import "slices"

// Elem returns the layout of one element.
func Elem() Layout {
	return Layout{loop: plainLoop{sizes: pairOf(1, 1)}, frame: frameOf(1, 0)}
}

// Contiguous returns count copies of a layout, each one extent after the last.
func Contiguous(count int, of Layout) Layout {
	if of.isPlainBlock() && isPlainCount(count) && int64(count)*int64(of.loop.block()) < plainLimit {
		block := count * of.loop.block()
		return Layout{loop: plainBlocks(0, 1, block, 0), frame: frameOf(block, of.frame.depth()+1)}
	}
	b := builder{name: "Contiguous"}
	return b.finish(b.block(b.nonNegative("count", count), b.child(of)))
}

// Vector returns count blocks of blockLen copies of a layout. The blocks start
// stride apart, counted in extents of that layout.
func Vector(count, blockLen, stride int, of Layout) Layout {
	return vector(count, blockLen, stride, true, of)
}

// HVector is [Vector] with the stride counted in elements.
func HVector(count, blockLen, stride int, of Layout) Layout {
	return vector(count, blockLen, stride, false, of)
}

func vector(count, blockLen, stride int, inExtents bool, of Layout) Layout {
	return inlined(func() Layout {
		block, step := int64(blockLen)*int64(of.loop.block()), int64(stride)
		if inExtents {
			step *= int64(of.loop.block())
		}
		extent := int64(count-1)*max(step, -step) + block
		// These products count only if their factors are plain, and then they cannot overflow.
		if of.isPlainBlock() && isPlainCount(count) && isPlainCount(blockLen) && isPlainDistance(stride) &&
			block <= plainLimit && isPlainDistance(step) && int64(count)*block <= plainLimit && extent < plainLimit {
			return Layout{loop: plainBlocks(0, count, int(block), int(step)), frame: frameOf(int(extent), of.frame.depth()+1)}
		}
		return buildVector(count, blockLen, stride, inExtents, of)
	})
}

func buildVector(count, blockLen, stride int, inExtents bool, of Layout) Layout {
	b, unit := builder{name: "HVector"}, 1
	if inExtents {
		b.name, unit = "Vector", of.Extent()
	}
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
	return inlined(func() Layout {
		if len(sizes) != 2 || len(subsizes) != 2 || len(starts) != 2 || !of.isPlainBlock() {
			return buildSubarray(sizes, subsizes, starts, of)
		}
		unit := of.loop.block()
		length := int64(sizes[1]) * int64(unit)
		if !isPlainRange(starts[0], subsizes[0], sizes[0]) || !isPlainRange(starts[1], subsizes[1], sizes[1]) ||
			length >= plainLimit || int64(sizes[0])*length >= plainLimit {
			return buildSubarray(sizes, subsizes, starts, of)
		}
		row := int(length)
		loop := plainBlocks(starts[0]*row+starts[1]*unit, subsizes[0], subsizes[1]*unit, row)
		return Layout{loop: loop, frame: frameOf(sizes[0]*row, of.frame.depth()+2) | markedFrame}
	})
}

func buildSubarray(sizes, subsizes, starts []int, of Layout) Layout {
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
	return inlined(func() Layout {
		if of.loop.count() > 0 && lb == 0 && isPlainDistance(extent) && of.frame.depth() < maxDepth {
			return Layout{loop: of.loop, frame: frameOf(extent, of.frame.depth()+1) | markedFrame}
		}
		return buildResized(of, lb, extent)
	})
}

func buildResized(of Layout, lb, extent int) Layout {
	b := builder{name: "Resized"}
	return b.finish(layout{shape: b.child(of).shape, bounds: interval{lb, b.add(lb, extent)}, marked: true})
}
