package dtype

import (
	"unsafe"

	"github.com/allfold/allfold/internal/rawview"
)

// A View is a sequence of elements that lie in someone else's memory. Its
// bounds are checked once, when it is made; if they are bad, Err and every use
// of the view say so. The zero View is empty.
//
// A view may name an element twice. It can then be read, but not written.
type View[T any] struct {
	// These are the fields of a handle, and of a rawview.View.
	base    *T
	n       int
	form    spacing
	outline *outline
}

func viewOf[T any](h handle) View[T] { return View[T]{(*T)(h.base), h.n, h.form, h.outline} }

func (v View[T]) handle() handle { return handle{unsafe.Pointer(v.base), v.n, v.form, v.outline} }

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

func failedView[T any](err error) View[T] { return View[T]{outline: &outline{err: err}} }

func badView[T any](format string, args ...any) View[T] {
	return failedView[T](badArgument(format, args...))
}

// Slice returns the view of all of data.
func Slice[T any](data []T) View[T] {
	return View[T]{base: unsafe.SliceData(data), n: len(data)}
}

// NewView returns count items of a layout, where item i starts at
// data[origin+i*l.Extent()]. data must hold every element, but no gap before
// the first or after the last.
func NewView[T any](data []T, origin, count int, l Layout) View[T] {
	return inlined(func() View[T] {
		if count == 1 || l.loop.count() == 1 && isPlainCount(count) && int64(count)*int64(l.loop.block()) <= plainLimit {
			loop := l.loop
			if count != 1 {
				loop = plainBlocks(loop.offset(), count, loop.block(), l.frame.extent())
			}
			blocks, block, stride := loop.count(), loop.block(), int64(loop.stride())
			first, room, size := origin+loop.offset(), len(data)-block, int64(unsafe.Sizeof(data[0]))
			last, bytes := int64(first)+int64(blocks-1)*stride, stride*size
			start := unsafe.Pointer(unsafe.SliceData(data))
			switch {
			case origin|room < 0 || uint(first) > uint(room) || uint64(last) > uint64(room):
			case blocks == 1:
				return View[T]{base: (*T)(unsafe.Add(start, int64(first)*size)), n: block}
			case blocks > 1 && block <= rawview.LongestBlock && bytes == int64(int32(bytes)) && size > 0 && (stride >= int64(block) || -stride >= int64(block)):
				return View[T]{base: (*T)(unsafe.Add(start, int64(first)*size)), n: blocks * block, form: rawview.SpacingOf(block, int(bytes))}
			}
		}
		return outlinedView(data, origin, count, l)
	})
}

// outlinedView is NewView for what is more than a modest run.
func outlinedView[T any](data []T, origin, count int, l Layout) View[T] {
	size := int(unsafe.Sizeof(data[0]))
	if recent := l.recentSlot(count, size).Load(); recent.isOf(l, count, size) {
		if first, ok := recent.firstAt(origin, len(data)); ok {
			return View[T]{base: &data[first], n: recent.outline.n, outline: recent.outline}
		}
	}
	return buildView(data, origin, count, l)
}

// buildView is NewView for any arguments.
func buildView[T any](data []T, origin, count int, l Layout) View[T] {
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
	span := loop.span()
	switch {
	case b.err != nil:
		return failedView[T](b.err)
	case loop.size() == 0:
		return View[T]{}
	case span.lo < 0 || span.hi > len(data):
		return badView[T]("NewView: %d items of %v from origin %d need data[%d:%d], but data has %d elements", count, l, origin, span.lo, span.hi, len(data))
	}
	first, size := loop.offset, sizeOf[T]()
	loop.offset, loop.stride = 0, loop.stride*size
	h := handleOf(unsafe.Pointer(&data[first]), size, loop, first)
	if h.outline != nil {
		if l.general == nil && loop.body != nil {
			loop.body.immortal = true
		}
		l.recentSlot(count, size).Store(&recentView{l.loop, l.frame.extent(), count, size, h.outline, first - origin, span.shift(-first)})
	}
	return viewOf[T](h)
}

// Err reports why v cannot be used, or nil.
func (v View[T]) Err() error {
	if v.outline == nil {
		return nil
	}
	return v.outline.err
}

// Len returns the number of elements.
func (v View[T]) Len() int { return v.n }

// Sub returns the view of elements [from, to) of v.
func (v View[T]) Sub(from, to int) View[T] {
	switch {
	case v.Err() != nil:
		return v
	case from < 0 || to < from || to > v.n:
		return badView[T]("Sub(%d, %d) of a view of %d elements", from, to, v.n)
	case from == to:
		return View[T]{}
	}
	return viewOf[T](v.handle().sub(from, to-from, sizeOf[T]()))
}

// Run returns all of v as one run, if it is that regular and not empty.
func (v View[T]) Run() (run Run[T], ok bool) {
	// This is only just short enough to be inlined.
	if o := v.outline; o != nil {
		return Run[T]{v.base, min(v.n, o.count), o.block, o.stride}, v.n > o.runAbove
	}
	count, block := v.n, int(uint16(v.form))
	if block == 0 {
		count, block = 1, count
	} else if block > 1 {
		count /= block
	}
	return Run[T]{v.base, count, block, int(v.form >> 32)}, block > 0
}

// Contiguous returns v as a slice, if its layout puts the elements side by side and in order.
func (v View[T]) Contiguous() (elements []T, ok bool) {
	if v.outline != nil || v.form != 0 {
		return nil, false
	}
	return unsafe.Slice(v.base, v.n), true
}
