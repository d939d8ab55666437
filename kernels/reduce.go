package kernels

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/allfold/allfold/dtype"
)

// Reduce sets dst[i] to left[i] op right[i].
//
// dst may be exactly left or right. If it overlaps one in any other way, or the
// lengths differ, Reduce returns an error and writes nothing.
func Reduce[T any](dst, left, right []T, op Op[T]) error {
	// With base or op.untyped this would be too much to inline, and a short call would take a tenth longer.
	return (*kernel)(op.kernel).reduceSlices(
		unsafe.Pointer(unsafe.SliceData(dst)), unsafe.Pointer(unsafe.SliceData(left)), unsafe.Pointer(unsafe.SliceData(right)),
		len(dst), len(left), len(right))
}

func lengthError(dst, left, right int) error {
	return badArgument("dst has %d elements, left %d and right %d; the lengths must be equal", dst, left, right)
}

func overlapError(operand string) error {
	return badArgument("dst overlaps %s without being the same elements in the same order", operand)
}

// Fold sets dst[i] to ((srcs[0][i] op srcs[1][i]) op srcs[2][i]) and so on,
// in one pass over memory. With one source it copies.
//
// dst may be exactly one of the sources. If it overlaps one in any other way, or
// the lengths differ, Fold returns an error and writes nothing.
func Fold[T any](dst []T, srcs [][]T, op Op[T]) error {
	k := op.untyped()
	if err := k.check(); err != nil {
		return err
	}
	if len(srcs) == 0 {
		return badArgument("srcs is empty; want at least one source")
	}
	isReadLate := false
	for i, src := range srcs {
		if len(src) != len(dst) {
			return badArgument("dst has %d elements and srcs[%d] %d; the lengths must be equal", len(dst), i, len(src))
		}
		if straddle(base(dst), base(src), len(dst)*k.size) {
			return overlapError(fmt.Sprintf("srcs[%d]", i))
		}
		isReadLate = isReadLate || i > 1 && base(src) == base(dst)
	}
	switch {
	case len(srcs) == 1:
		return dtype.Copy(dtype.Slice(dst), dtype.Slice(srcs[0]))
	case len(srcs) == 2:
		k.reduce(base(dst), base(srcs[0]), base(srcs[1]), len(dst))
	case isReadLate:
		scratch := borrowTile[T](k)
		foldTiles(k, dst, srcs, base(scratch))
		returnTile(k, scratch)
	default:
		foldTiles(k, dst, srcs, nil)
	}
	return nil
}

// foldTiles takes a tile through all the sources while it stays in the first-level cache. Its partial results are in dst, unless there is scratch.
func foldTiles[T any](k *kernel, dst []T, srcs [][]T, scratch unsafe.Pointer) {
	for at, step := 0, tileLen(sizeOf[T]()); at < len(dst); at += step {
		n, last := min(step, len(dst)-at), len(srcs)-1
		left, result := pointer(&srcs[0][at]), pointer(&dst[at])
		partial := cmp.Or(scratch, result)
		for i := 1; i < last; i++ {
			k.reduceChunk(partial, left, pointer(&srcs[i][at]), n)
			left = partial
		}
		k.reduceChunk(result, partial, pointer(&srcs[last][at]), n)
	}
}
