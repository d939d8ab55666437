package kernels

import (
	"math/bits"
	"unsafe"

	"github.com/allfold/allfold/dtype"
)

// packShort returns the elements of a view side by side: where they lie, in few, or in memory that it has
// borrowed. They are at most a block, have no pointers, and go to assembly alone.
func packShort[T any](x *dtype.View[T], few *fewElements) (first unsafe.Pointer, borrowed *scratch) {
	v, size := rawOf(x), int(unsafe.Sizeof(*new(T)))
	if v.Outline == nil && v.Form == 0 {
		return v.First, nil
	}
	first = lineIn(few)
	if v.Len*size > fewBytes {
		borrowed = plainTypes[1].borrow(v.Len * size)
		first = borrowed.first
	}
	stride := v.Form.Stride()
	if v.Outline == nil && v.Form.Block() == 1 && areLanes(size, stride) {
		packerOf(size, v.Len, stride).kernel(first, v.First, hide(unsafe.Pointer(&stride)), v.Len)
	} else {
		_ = dtype.Copy(dtype.Slice(unsafe.Slice((*T)(first), v.Len)), *x) // a view with elements has no error
	}
	return first, borrowed
}

// areLanes reports whether a kernel can pack elements of a size, without pointers, that are stride bytes apart.
// The race detector would not see which bytes count.
func areLanes(size, stride int) bool {
	return 0 < size && size <= 8 && (size|stride)&(size-1) == 0 && !raceEnabled
}

// packerOf returns that kernel, for n elements. Its argument is the stride.
func packerOf(size, n, stride int) *mapping {
	const widestVector = 64
	log2 := bits.TrailingZeros8(uint8(size)) & 3
	if step := stride >> log2; 2 <= step && step < len(packings[0]) && n*size > widestVector {
		return &packings[log2][step]
	}
	return &gatherings[log2]
}

// packLanes packs n elements if they are lanes.
func packLanes(dst, x array, n, stride int) (done bool) {
	if !areLanes(x.size, stride) {
		return false
	}
	packerOf(x.size, n, stride).apply(dst, x, stackArray(&stride), n)
	return true
}

// gather packs the elements of a run.
func gather[T any](dst []T, r dtype.Run[T]) {
	if r.Block > 1 {
		for i := range r.Count {
			copy(dst[i*r.Block:], unsafe.Slice(bytesAfter(r.First, i*r.Stride), r.Block))
		}
		return
	}
	from, stride := r.First, r.Stride
	dst = dst[:r.Count]
	for ; len(dst) > 4; dst = dst[4:] { // each turn leaves an element, so that from stays inside its memory
		dst[0] = *from
		dst[1] = *bytesAfter(from, stride)
		from = bytesAfter(from, 2*stride)
		dst[2] = *from
		dst[3] = *bytesAfter(from, stride)
		from = bytesAfter(from, 2*stride)
	}
	for i := range dst {
		dst[i] = *bytesAfter(from, i*stride)
	}
}

// packedIn returns the elements of a view that has been checked: where they lie if they are adjacent, and else in room.
func packedIn[T any](room []T, v dtype.View[T]) []T {
	if elements, adjacent := v.Contiguous(); adjacent {
		return elements
	}
	_ = dtype.Copy(dtype.Slice(room), v)
	return room
}
