// Package buffer erases the element type of the user's memory, so that the rest
// of coll is compiled once. It is the only part that turns memory back into a
// []T, and it relies on the ranks having agreed on T's structure.
package buffer

import (
	"unsafe"

	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/threshold"
	"github.com/allfold/allfold/dtype"
)

// A Buffer is a sequence of elements. The zero value is empty.
type Buffer struct {
	element *Element
	data    unsafe.Pointer // the first element, or a *keptView[T]
	n       int
	start   int // 0 if the elements are adjacent, else one more than the index in the view of the first
}

// OfSlice returns s as a Buffer. e is the Element of T.
func OfSlice[T any](e *Element, s []T) Buffer {
	return Buffer{element: e, data: unsafe.Pointer(unsafe.SliceData(s)), n: len(s)}
}

// OfView returns v as a Buffer. e is the Element of T.
func OfView[T any](e *Element, v dtype.View[T]) Buffer {
	if s, ok := v.Contiguous(); ok {
		return OfSlice(e, s)
	}
	kept := keep(v)
	return Buffer{element: e, data: unsafe.Pointer(kept), n: v.Len(), start: 1}
}

// Over returns the first n elements that fit in memory, which must be aligned for them.
func (e *Element) Over(memory []byte, n int) Buffer {
	return Buffer{element: e, data: unsafe.Pointer(unsafe.SliceData(memory[:n*e.Size])), n: n}
}

// Over returns as many elements as b has, of its type, in memory.
func (b Buffer) Over(memory []byte) Buffer { return b.element.Over(memory, b.n) }

// Allocate returns zeroed memory that starts on a cache line.
func Allocate(bytes int) []byte {
	const line = 128
	memory := make([]byte, bytes+line)
	skip := -uintptr(unsafe.Pointer(&memory[0])) % line
	return memory[skip:][:bytes:bytes]
}

// Two returns room for two T in memory, which it grows as needed.
func Two[T any](e *Element, memory *[]byte) []T {
	if e.Err != nil { // the collector must see its pointers
		return make([]T, 2)
	}
	if len(*memory) <= 2*e.Size {
		*memory = Allocate(2*e.Size + 1)
	}
	return slice[T](e.Over(*memory, 2))
}

// Len returns the number of elements.
func (b Buffer) Len() int { return b.n }

// Type returns the name of the element type.
func (b Buffer) Type() string { return b.element.Name }

// Bytes returns the size of the elements, packed.
func (b Buffer) Bytes() int {
	if b.n == 0 {
		return 0
	}
	return b.n * b.element.Size
}

// Sub returns n elements, starting at element from.
func (b Buffer) Sub(from, n int) Buffer {
	if from < 0 || n < 0 || n > b.n-from {
		panic("buffer: range out of bounds")
	}
	if n == 0 {
		return Buffer{element: b.element}
	}
	b.n = n
	if b.Packed() {
		b.data = unsafe.Add(b.data, from*b.element.Size)
	} else {
		b.start += from
	}
	return b
}

// Window is Sub, cut to what b has.
func (b Buffer) Window(from, n int) Buffer {
	from = min(from, b.n)
	return b.Sub(from, min(n, b.n-from))
}

// Fitting returns how many of b's elements fit in so many bytes, though at least one.
func (b Buffer) Fitting(bytes int) int {
	if b.Bytes() <= bytes {
		return b.n
	}
	return max(1, bytes/b.element.Size)
}

// Packed reports whether the elements are adjacent.
func (b Buffer) Packed() bool { return b.start == 0 }

// Err reports why b cannot be read or, if it is to be, written.
func (b Buffer) Err(written bool) error {
	if b.Packed() {
		return nil
	}
	return b.element.typed.err(b, written)
}

// Memory returns the bytes of a packed buffer.
func (b Buffer) Memory() []byte { return unsafe.Slice((*byte)(b.data), b.Bytes()) }

// Start returns the first bytes of a packed buffer. It saves Memory's multiplication where the caller knows the size.
func (b Buffer) Start(bytes int) []byte { return unsafe.Slice((*byte)(b.data), bytes) }

// PackInto copies b, which has been checked, to the start of memory that is not the user's.
func (b Buffer) PackInto(memory []byte) Buffer {
	packed := b.element.Over(memory, b.n)
	if bytes := b.n * b.element.Size; b.Packed() && bytes <= threshold.Unpreempted {
		copy(memory, unsafe.Slice((*byte)(b.data), bytes))
	} else {
		copyChecked(packed, b)
	}
	return packed
}

// UnpackFrom is the reverse of PackInto.
func (b Buffer) UnpackFrom(memory []byte) {
	if bytes := b.Bytes(); b.Packed() && bytes <= threshold.Unpreempted {
		copy(unsafe.Slice((*byte)(b.data), bytes), memory)
	} else if b.n > 0 {
		copyChecked(b, b.element.Over(memory, b.n))
	}
}

// UnpackStart copies a message that another core has written into b's first n elements.
// It does nothing and reports false unless b has n elements, and memory has exactly their size.
func (b *Buffer) UnpackStart(n int, memory []byte) bool {
	switch {
	case n == 0 || n > b.n || n*b.element.Size != len(memory):
		return n == 0 && len(memory) == 0
	case b.Packed() && len(memory) < threshold.Fetched:
		copy(unsafe.Slice((*byte)(b.data), len(memory)), memory)
	case b.Packed() && len(memory) <= threshold.Unpreempted:
		cache.Receive(unsafe.Slice((*byte)(b.data), len(memory)), memory)
	default:
		b.Sub(0, n).UnpackFrom(memory)
	}
	return true
}

func copyChecked(dst, src Buffer) {
	const few = 64
	if dst.n <= few && dst.start|src.start != 0 {
		_ = dst.element.typed.copyFew(dst, src)
	} else {
		_ = Copy(dst, src) // it cannot fail, since both buffers have been checked
	}
}

// Carve takes n values off the front of memory. T must be free of pointers.
func Carve[T any](memory []byte, n int) (values []T, rest []byte) {
	rest = memory[n*int(unsafe.Sizeof(*new(T))):]
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), n), rest
}

// Copy copies src to dst, which has the same length.
func Copy(dst, src Buffer) error {
	switch {
	case dst.n == 0 || dst == src:
	case dst.Packed() && src.Packed() && dst.n*dst.element.Size <= threshold.Unpreempted:
		copy(dst.Memory(), src.Memory())
	case dst.start|src.start != 0 && dst.inStretches() && src.inStretches():
		return copyStretches(nil, dst, src)
	default:
		return dst.element.typed.copy(dst, src)
	}
	return nil
}

// CopyWith is Copy, with move as the copier for packed stretches of up to threshold.Unpreempted bytes. move may be nil.
func CopyWith(move func(dst, src []byte), dst, src Buffer) error {
	if dst.start|src.start != 0 && dst != src && dst.inStretches() && src.inStretches() {
		return copyStretches(move, dst, src)
	}
	if move == nil || !dst.Packed() || !src.Packed() || dst.Bytes() > threshold.Unpreempted || dst == src {
		return Copy(dst, src)
	}
	move(dst.Memory(), src.Memory())
	return nil
}

// Reduce sets dst to left op right. op has the element type of this rank.
func (e *Element) Reduce(dst, left, right Buffer, op Op) error {
	if dst.n == 0 {
		return nil
	}
	return e.typed.reduce(dst, left, right, op)
}

// ReducePacked is Reduce for n adjacent elements. Its arguments fit in registers.
func (e *Element) ReducePacked(dst, left, right *byte, n int, op Op) error {
	return e.typed.reducePacked(dst, left, right, n, op)
}

// A Place is where a packed buffer lies. It does not keep the memory alive.
type Place struct {
	Start uintptr
	Len   int
}

// Nowhere is the Place of no buffer.
var Nowhere = Place{Len: -1}

// Place returns where b, which is packed, lies.
func (b Buffer) Place() Place { return Place{uintptr(b.data), b.n} }

// At returns the buffer at a place. Another goroutine must hold that buffer meanwhile, which makes it escape to
// the heap. Heap objects do not move, so the collector sees a pointer to a live object, as if it had been shared.
func (e *Element) At(p Place) Buffer {
	return Buffer{element: e, data: *(*unsafe.Pointer)(unsafe.Pointer(&p.Start)), n: p.Len}
}

// Overlap reports what memory a and b share.
func Overlap(a, b Buffer) dtype.Sharing {
	if a.n == 0 || b.n == 0 || a.element.Size == 0 {
		return dtype.Disjoint
	}
	distance := uintptr(b.data) - uintptr(a.data)
	size := a.element.Size
	switch {
	case a == b:
		return dtype.Same
	case !a.Packed() || !b.Packed():
		return a.element.typed.overlap(a, b)
	case distance < uintptr(a.n*size) || -distance < uintptr(b.n*size):
		return dtype.Partial
	}
	return dtype.Disjoint
}
