package kernels

import (
	"math/bits"
	"unsafe"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/rawview"
	"github.com/allfold/allfold/kernels/asm"
)

// cacheLine is what even the shortest block costs to fetch.
const cacheLine = 64

// reduceRegular is ReduceView for views whose strides alone show that dst has no element twice, and
// is the same as each operand or apart from it. It leaves all else, errors too, to the caller.
func (k *kernel) reduceRegular(dst, left, right *rawview.View) (done bool) {
	n := dst.Len
	switch {
	case k == nil || k.err != nil || n == 0 || left.Len != n || right.Len != n:
		return false
	case dst.Outline != nil || left.Outline != nil || right.Outline != nil:
		return k.reduceGrids(dst, left, right)
	case k.strided == nil:
		return false
	}
	form := dst.Form | left.Form | right.Form // a slice goes in the blocks of the others, which must be of one length
	if form == 0 {
		return k.reduceSlices(dst.First, left.First, right.First, n, n, n) == nil
	}
	block, bytes := form.Block(), form.Block()*k.size
	dstStride, fits := dst.Form.StrideOf(block, bytes)
	if !fits {
		return false
	}
	count := form.Blocks(n)
	gap, reach := max(dstStride, -dstStride)-bytes, (count-1)*dstStride
	below, above := min(0, reach)-bytes, max(0, reach)+bytes
	strideIfSafe := func(operand *rawview.View) int {
		stride, fits := operand.Form.StrideOf(block, bytes)
		from := int(uintptr(operand.First) - uintptr(dst.First))
		to := from + (count-1)*stride
		switch {
		case !fits:
		case from >= above && to >= above, from <= below && to <= below:
			return stride
		case stride == dstStride && (from == 0 || bytes <= max(from, -from) && max(from, -from) <= gap): // as two fields of a record are
			return stride
		}
		return 0
	}
	leftStride, rightStride := strideIfSafe(left), strideIfSafe(right)
	switch {
	case leftStride == 0 || rightStride == 0:
		return false
	case int64(count)*int64(max(cacheLine, bytes)) <= chunkBytes && (gap > 0 || leftStride != dstStride || rightStride != dstStride) && !raceEnabled:
		k.strided(dst.First, left.First, right.First, count, block, dstStride, leftStride, rightStride)
	default:
		k.reduceStrides(dst.First, left.First, right.First, count, block, dstStride, leftStride, rightStride)
	}
	return true
}

// reduceRun reduces dst.Count blocks of dst.Block elements.
func reduceRun[T any](k *kernel, dst, left, right dtype.Run[T]) {
	k.reduceStrides(pointer(dst.First), pointer(left.First), pointer(right.First), dst.Count, dst.Block, dst.Stride, left.Stride, right.Stride)
}

// reduceStrides is the strided kernel for any op and any length. It may take the blocks in any order.
func (k *kernel) reduceStrides(dst, left, right unsafe.Pointer, count, block, dstStride, leftStride, rightStride int) {
	bytes := block * k.size
	if count == 1 || dstStride == leftStride && dstStride == rightStride && max(dstStride, -dstStride) == bytes {
		lowest := min(0, (count-1)*dstStride)
		k.reduce(unsafe.Add(dst, lowest), unsafe.Add(left, lowest), unsafe.Add(right, lowest), count*block)
		return
	}
	perCall := 1
	if k.strided != nil {
		perCall = max(1, chunkBytes>>bits.Len(uint(max(cacheLine, bytes)-1)))
	}
	for i := 0; i < count; i += perCall {
		d, l, r := unsafe.Add(dst, i*dstStride), unsafe.Add(left, i*leftStride), unsafe.Add(right, i*rightStride)
		if perCall == 1 {
			k.reduce(d, l, r, block)
		} else {
			k.reduceBlocks(d, l, r, min(perCall, count-i), block, dstStride, leftStride, rightStride)
		}
	}
}

func blockOf[T any](r dtype.Run[T], i int) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(r.First), i*r.Stride)
}

// reduceBlocks is never inlined because its prologue is the preemption point.
//
//go:noinline
func (k *kernel) reduceBlocks(dst, left, right unsafe.Pointer, count, block, dstStride, leftStride, rightStride int) {
	if raceEnabled && k.assembly {
		for i := range count {
			reportAccess(unsafe.Add(dst, i*dstStride), block*k.size, unsafe.Add(left, i*leftStride), unsafe.Add(right, i*rightStride), block*k.size)
		}
	}
	k.strided(dst, left, right, count, block, dstStride, leftStride, rightStride)
}

// stridedLoop returns the strided kernel that calls fn for each element.
func stridedLoop[T any](fn func(left, right T) T) asm.Strided {
	return func(dst, left, right unsafe.Pointer, count, block, dstStride, leftStride, rightStride int) {
		for i := range count {
			d := unsafe.Slice((*T)(unsafe.Add(dst, i*dstStride)), block)
			l := unsafe.Slice((*T)(unsafe.Add(left, i*leftStride)), block)
			r := unsafe.Slice((*T)(unsafe.Add(right, i*rightStride)), block)
			for j := range d {
				d[j] = fn(l[j], r[j])
			}
		}
	}
}
