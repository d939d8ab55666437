package kernels

import (
	"unsafe"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels/asm"
)

// Over an index list the loads and stores are all the work, and vector gathers are no faster at them.
// So a Sum that accumulates takes one scalar pass, where other ops take three through a tile.

// addIndexed sets dst to dst + x, if it has a loop for their layouts and kind.
func addIndexed[T any](kind asm.Kind, dst, x *dtype.View[T]) (done bool) {
	d, s := listOf(dst), listOf(x)
	if d.origin == nil || s.origin == nil || d.offsets == nil && s.offsets == nil {
		return false
	}
	switch kind {
	case asm.Float64:
		add[float64](d, s, dst.Len())
	case asm.Float32:
		add[float32](d, s, dst.Len())
	case asm.Int64, asm.Uint64:
		add[uint64](d, s, dst.Len())
	case asm.Int32, asm.Uint32:
		add[uint32](d, s, dst.Len())
	default:
		return false
	}
	return true
}

// An indexList is elements at some offsets or, if those are nil, adjacent ones.
type indexList struct {
	origin  unsafe.Pointer
	offsets []int
}

// listOf has no origin if v is neither.
func listOf[T any](v *dtype.View[T]) indexList {
	switch raw := rawOf(v); {
	case raw.Outline == nil && raw.Form == 0:
		return indexList{origin: raw.First}
	case raw.Outline != nil && raw.Outline.Offsets != nil:
		return indexList{raw.First, raw.Outline.Offsets[raw.Form:][:raw.Len]}
	}
	return indexList{}
}

func nth[T any](origin unsafe.Pointer, i int) *T {
	return (*T)(unsafe.Add(origin, i*int(unsafe.Sizeof(*new(T)))))
}

func add[T float32 | float64 | uint32 | uint64](dst, x indexList, n int) {
	switch d, s := dst.origin, x.origin; {
	case x.offsets == nil:
		for i, at := range dst.offsets {
			*nth[T](d, at) += *nth[T](s, i)
		}
	case dst.offsets == nil:
		for i, at := range x.offsets {
			*nth[T](d, i) += *nth[T](s, at)
		}
	default:
		from := x.offsets[:n]
		for i, at := range dst.offsets[:n] {
			*nth[T](d, at) += *nth[T](s, from[i])
		}
	}
}
