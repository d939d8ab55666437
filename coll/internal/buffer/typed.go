package buffer

import (
	"unsafe"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// typed is the operations that need T.
type typed interface {
	reduce(dst, left, right Buffer, op Op) error
	copy(dst, src Buffer) error
	overlap(a, b Buffer) dtype.Sharing
	err(b Buffer, written bool) error
}

type typedAs[T any] struct{}

func slice[T any](b Buffer) []T { return unsafe.Slice((*T)(b.data), b.n) }

func view[T any](b Buffer) dtype.View[T] {
	if b.Packed() {
		return dtype.Slice(slice[T](b))
	}
	return (*dtype.View[T])(b.data).Sub(b.start-1, b.start-1+b.n)
}

func (typedAs[T]) reduce(dst, left, right Buffer, op Op) error {
	if dst.start|left.start|right.start == 0 {
		return kernels.Reduce(slice[T](dst), slice[T](left), slice[T](right), op.(kernels.Op[T]))
	}
	return reduceViews(dst, left, right, op.(kernels.Op[T]))
}

func reduceViews[T any](dst, left, right Buffer, op kernels.Op[T]) error {
	return kernels.ReduceView(view[T](dst), view[T](left), view[T](right), op)
}

func (typedAs[T]) copy(dst, src Buffer) error { return dtype.Copy(view[T](dst), view[T](src)) }

func (typedAs[T]) overlap(a, b Buffer) dtype.Sharing { return dtype.Overlap(view[T](a), view[T](b)) }

func (typedAs[T]) err(b Buffer, written bool) error {
	if written {
		return view[T](b).Writable()
	}
	return view[T](b).Err()
}
