package dtype

import (
	"reflect"
	"unsafe"

	"github.com/allfold/allfold/internal/rawview"
	"github.com/allfold/allfold/internal/transpose"
)

// An axis is one of two nested loops of a copy, with its strides in bytes.
type axis struct{ count, dst, src int }

const (
	// Fewer blocks than this do not pay for calls of assembly.
	leastShuffled = 64
	// A tile's lines stay in the first-level cache until all of their elements have moved.
	tileRows, tileColumns = 32, 32
	// Of lines that are a multiple of transpose.ConflictStride apart, it holds only so many.
	conflictColumns = 8
)

// copyGrid copies blocks of adjacent elements along two axes. dst and src are disjoint, so the blocks may move in any order.
func copyGrid[T any](dst, src unsafe.Pointer, block int, outer, inner *axis) {
	bytes := block * sizeOf[T]()
	if outer.dst == bytes { // the inner loop writes adjacent blocks, if either does
		outer, inner = inner, outer
	}
	switch {
	case inner.dst == bytes && inner.src == bytes:
		copyBlocks[T](dst, src, outer.count, inner.count*block, outer.dst, outer.src)
		return
	case outer.src == bytes && inner.dst == bytes && outer.count*inner.count >= leastShuffled:
		if k := transpose.For(bytes, inner.count, outer.count); k != nil && !hasPointers(reflect.TypeFor[T]()) {
			k.Copy(dst, src, inner.count, outer.count, outer.dst, inner.src)
			return
		}
	}
	if inner.count < 4 && outer.count > inner.count {
		outer, inner = inner, outer
	}
	if outer.count <= tileRows && inner.count <= tileColumns {
		copyTile[T](dst, src, block, outer, inner)
		return
	}
	// A grid of few rows has longer tiles.
	columns := tileColumns * max(1, tileRows/outer.count/2)
	if inner.src%transpose.ConflictStride == 0 {
		columns = conflictColumns
	}
	for i := 0; i < outer.count; i += tileRows {
		for j := 0; j < inner.count; j += columns {
			down, across := *outer, *inner
			down.count, across.count = min(tileRows, outer.count-i), min(columns, inner.count-j)
			copyTile[T](unsafe.Add(dst, i*outer.dst+j*inner.dst), unsafe.Add(src, i*outer.src+j*inner.src), block, &down, &across)
		}
	}
}

func copyTile[T any](dst, src unsafe.Pointer, block int, outer, inner *axis) {
	if block > 1 {
		for i := range outer.count {
			copyBlocks[T](unsafe.Add(dst, i*outer.dst), unsafe.Add(src, i*outer.src), inner.count, block, inner.dst, inner.src)
		}
		return
	}
	// Rows of single elements are too short for a call each.
	move := func(dst, src unsafe.Pointer) { *(*one[T])(dst) = *(*one[T])(src) }
	count, dstStride, srcStride := inner.count, inner.dst, inner.src
	for i := range outer.count {
		to, from, left := unsafe.Add(dst, i*outer.dst), unsafe.Add(src, i*outer.src), count
		for ; left > 2; left -= 2 {
			move(to, from)
			move(unsafe.Add(to, dstStride), unsafe.Add(from, srcStride))
			to, from = unsafe.Add(to, 2*dstStride), unsafe.Add(from, 2*srcStride)
		}
		move(to, from)
		if left == 2 {
			move(unsafe.Add(to, dstStride), unsafe.Add(from, srcStride))
		}
	}
}

func hasPointers(t reflect.Type) bool {
	switch kind := t.Kind(); {
	case kind <= reflect.Complex128:
		return false
	case kind == reflect.Array:
		return hasPointers(t.Elem())
	case kind == reflect.Struct:
		for i := range t.NumField() {
			if hasPointers(t.Field(i).Type) {
				return true
			}
		}
		return false
	}
	return true
}

// grid returns all of r's loop, if that has two levels at most.
func (r *region) grid() rawview.Grid {
	loop := &r.loop
	if loop.body == nil {
		return rawview.Grid{Rows: 1, Count: loop.count, Block: loop.block, RowStride: loop.count * loop.stride, Stride: loop.stride}
	}
	if row, ok := loop.body.onlyLoop(); ok {
		return rawview.Grid{Rows: loop.count, Count: row.count, Block: row.block, RowStride: loop.stride, Stride: row.stride * r.size}
	}
	return rawview.Grid{}
}

// gridStrides returns the strides of all of r as rows of so many blocks, if it is that regular.
func (r *region) gridStrides(count, block int) (outer, inner int, ok bool) {
	switch g := r.grid(); {
	case !r.whole() || g.Rows == 0:
		return 0, 0, false
	case r.loop.body != nil:
		return g.RowStride, g.Stride, g.Count == count && g.Block == block
	case g.Block == block:
		return count * g.Stride, g.Stride, true
	default:
		return g.Stride, block * r.size, g.Block == count*block
	}
}

// copyAsGrid copies between two regions if one has two loops, and the other fits those.
func copyAsGrid[T any](dst, src *region) (copied bool) {
	body := dst.loop.body
	if body == nil {
		body = src.loop.body
	}
	if body == nil {
		return false
	}
	row, ok := body.onlyLoop()
	if !ok {
		return false
	}
	dstOuter, dstInner, dstFits := dst.gridStrides(row.count, row.block)
	srcOuter, srcInner, srcFits := src.gridStrides(row.count, row.block)
	if !dstFits || !srcFits {
		return false
	}
	copyGrid[T](dst.base, src.base, row.block, &axis{dst.n / row.size(), dstOuter, srcOuter}, &axis{row.count, dstInner, srcInner})
	return true
}

// packRows copies count rows that lie stride bytes apart to or from adjacent elements.
func packRows[T any](spread, packed unsafe.Pointer, count, stride int, row *shape, unpack bool) {
	size := sizeOf[T]()
	if unpack {
		copyGrid[T](spread, packed, row.block, &axis{count, stride, row.count * row.block * size}, &axis{row.count, row.stride * size, row.block * size})
	} else {
		copyGrid[T](packed, spread, row.block, &axis{count, row.count * row.block * size, stride}, &axis{row.count, row.block * size, row.stride * size})
	}
}
