package buffer

import (
	"unsafe"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// typed is the operations that need T.
type typed interface {
	reduce(dst, left, right Buffer, op Op) error
	reducePacked(dst, left, right *byte, n int, op Op) error
	copy(dst, src Buffer) error
	copyFew(dst, src Buffer) error
	overlap(a, b Buffer) dtype.Sharing
	concatOverlap(dsts, srcs []Buffer) (bool, error)
	err(b Buffer, written bool) error
}

type typedAs[T any] struct{}

// A keptView is a view, and its elements as one run if they are single and evenly spaced.
type keptView[T any] struct {
	stretches
	spaced dtype.Run[T]
	view   dtype.View[T]
}

func keep[T any](v dtype.View[T]) *keptView[T] {
	kept := &keptView[T]{view: v}
	if run, ok := v.Run(); ok && run.Block == 1 {
		kept.spaced = run
	} else if !ok {
		kept.stretches = stretchesOf(v)
	}
	return kept
}

// spacing returns b's first element and the bytes to the next. It returns nil if that varies.
func spacing[T any](b Buffer) (first unsafe.Pointer, stride int) {
	if b.Packed() {
		return b.data, b.element.Size
	}
	run := &(*keptView[T])(b.data).spaced
	return unsafe.Add(unsafe.Pointer(run.First), (b.start-1)*run.Stride), run.Stride
}

func slice[T any](b Buffer) []T { return unsafe.Slice((*T)(b.data), b.n) }

func view[T any](b Buffer) dtype.View[T] {
	if b.Packed() {
		return dtype.Slice(slice[T](b))
	}
	return (*keptView[T])(b.data).view.Sub(b.start-1, b.start-1+b.n)
}

func (typedAs[T]) reduce(dst, left, right Buffer, op Op) error {
	if dst.start|left.start|right.start == 0 {
		return kernels.Reduce(slice[T](dst), slice[T](left), slice[T](right), op.(kernels.Op[T]))
	}
	if dst.inStretches() && left.inStretches() && right.inStretches() {
		return dst.element.reduceStretches(dst, left, right, op)
	}
	return reduceViews(dst, left, right, op.(kernels.Op[T]))
}

func (typedAs[T]) reducePacked(dst, left, right *byte, n int, op Op) error {
	at := func(first *byte) []T { return unsafe.Slice((*T)(unsafe.Pointer(first)), n) }
	return kernels.Reduce(at(dst), at(left), at(right), op.(kernels.Op[T]))
}

func reduceViews[T any](dst, left, right Buffer, op kernels.Op[T]) error {
	return kernels.ReduceView(view[T](dst), view[T](left), view[T](right), op)
}

// copyFew moves a few elements to or from the library's own memory in less time than it takes to make their views.
func (typedAs[T]) copyFew(dst, src Buffer) error {
	to, dstStride := spacing[T](dst)
	from, srcStride := spacing[T](src)
	if to == nil || from == nil {
		return Copy(dst, src)
	}
	for i := range dst.n {
		*(*T)(unsafe.Add(to, i*dstStride)) = *(*T)(unsafe.Add(from, i*srcStride))
	}
	return nil
}

func (typedAs[T]) copy(dst, src Buffer) error { return dtype.Copy(view[T](dst), view[T](src)) }

func (typedAs[T]) overlap(a, b Buffer) dtype.Sharing { return dtype.Overlap(view[T](a), view[T](b)) }

func (typedAs[T]) err(b Buffer, written bool) error {
	if written {
		return view[T](b).Writable()
	}
	return view[T](b).Err()
}
