package dtype

import "unsafe"

// A View is a sequence of elements that lie in someone else's memory. Its
// bounds are checked once, when it is made; if they are bad, Err and every use
// of the view say so. The zero View is empty.
//
// A view may name an element twice. It can then be read, but not written.
type View[T any] struct {
	_ [0]*T
	region
	err error
}

// A region is a view without its element type: elements [first, first+n) of a
// loop whose first element is at base.
type region struct {
	base     unsafe.Pointer
	size     int   // of an element, in bytes
	loop     shape // its offset is 0, and its stride alone is in bytes
	first, n int
	span     interval // of the loop, in bytes from base
	origin   int      // for errors: the index of base in the slice that NewView got
	apart    bool     // known at a glance to name no element twice
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

// viewOf takes a loop whose stride is in bytes.
func viewOf[T any](first *T, loop shape) View[T] {
	size := sizeOf[T]()
	if loop.body == nil && loop.stride == loop.block*size || loop.count == 1 {
		loop.count, loop.stride, loop.block = 1, 0, loop.size()
	}
	g := geometry{size}
	apart := loop.body == nil && g.distinct(loop)
	return View[T]{region: region{base: unsafe.Pointer(first), size: size, loop: loop, n: loop.size(), span: g.span(loop), apart: apart}}
}

func badView[T any](format string, args ...any) View[T] {
	return View[T]{err: badArgument(format, args...)}
}

// Slice returns the view of all of data.
func Slice[T any](data []T) (v View[T]) {
	v.base, v.size, v.n, v.apart = unsafe.Pointer(unsafe.SliceData(data)), int(unsafe.Sizeof(data[0])), len(data), true
	v.loop.count, v.loop.block, v.span.hi = 1, v.n, v.n*v.size
	return v
}

// NewView returns count items of a layout, where item i starts at
// data[origin+i*l.Extent()]. data must hold every element, but no gap before
// the first or after the last.
func NewView[T any](data []T, origin, count int, l Layout) View[T] {
	b := builder{name: "NewView"}
	// Only the elements' places may overflow. So origin comes first, and each step starts without bounds.
	item := b.child(l).shape
	if count > 0 {
		item = b.shift(layout{shape: item}, origin).shape
	}
	loop := b.repeat(layout{shape: item}, b.nonNegative("count", count), l.Extent()).shape
	if b.overflow {
		b.fail("%d items of %v from origin %d overflow an int", count, l, origin)
	}
	switch span := loop.span(); {
	case b.err != nil:
		return View[T]{err: b.err}
	case loop.size() == 0:
		return View[T]{}
	case span.lo < 0 || span.hi > len(data):
		return badView[T]("NewView: %d items of %v from origin %d need data[%d:%d], but data has %d elements", count, l, origin, span.lo, span.hi, len(data))
	}
	first := loop.offset
	loop.offset, loop.stride = 0, loop.stride*sizeOf[T]()
	v := viewOf(&data[first], loop)
	v.origin = first
	return v
}

// Err reports why v cannot be used, or nil.
func (v View[T]) Err() error { return v.err }

// Len returns the number of elements.
func (v View[T]) Len() int { return v.n }

// Sub returns the view of elements [from, to) of v.
func (v View[T]) Sub(from, to int) View[T] {
	switch {
	case v.err != nil:
		return v
	case from < 0 || to < from || to > v.n:
		return badView[T]("Sub(%d, %d) of a view of %d elements", from, to, v.n)
	case from == to:
		return View[T]{}
	case v.joined():
		if piece := v.pieceAt(from, to-from); piece.n == to-from {
			v.region = piece
			return v
		}
	}
	v.narrow(from, to-from)
	return v
}

// narrow keeps n > 0 elements, from element from on.
func (r *region) narrow(from, n int) {
	switch {
	case n == r.n:
	case r.loop.dense():
		r.base, r.loop.block, r.span.hi = unsafe.Add(r.base, from*r.size), n, n*r.size
	case r.loop.block == 1 && n > 1:
		r.base, r.loop.count = unsafe.Add(r.base, from*r.loop.stride), n
		r.span = r.loop.sweep(interval{0, r.size})
	default:
		r.first += from
	}
	r.n = n
}

// Run returns all of v as one run, if it is that regular and not empty.
func (v View[T]) Run() (run Run[T], ok bool) {
	return Run[T]{(*T)(v.base), v.loop.count, v.loop.block, v.loop.stride}, v.loop.body == nil && v.n == v.loop.size() && v.n > 0
}

// Contiguous returns v as a slice, if its layout puts the elements side by side and in order.
func (v View[T]) Contiguous() (elements []T, ok bool) {
	if v.err != nil || !v.loop.dense() {
		return nil, false
	}
	return unsafe.Slice((*T)(v.base), v.n), true
}
