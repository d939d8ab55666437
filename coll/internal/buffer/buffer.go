// Package buffer erases the element type of the user's memory, so that the rest
// of coll is compiled once. It is the only part that turns memory back into a
// []T, and it relies on the ranks having agreed on T's structure.
package buffer

import (
	"unsafe"

	"github.com/allfold/allfold/kernels"
)

// A Buffer is a sequence of elements. The zero value is empty.
type Buffer struct {
	element *Element
	data    unsafe.Pointer
	n       int
}

// OfSlice returns s as a Buffer. e is the Element of T.
func OfSlice[T any](e *Element, s []T) Buffer {
	return Buffer{element: e, data: unsafe.Pointer(unsafe.SliceData(s)), n: len(s)}
}

// Over returns the first n elements that fit in memory, which must be aligned for them.
func (e *Element) Over(memory []byte, n int) Buffer {
	return Buffer{element: e, data: unsafe.Pointer(unsafe.SliceData(memory[:n*e.Size])), n: n}
}

// Allocate returns zeroed memory that starts on a cache line.
func Allocate(bytes int) []byte {
	const line = 128
	memory := make([]byte, bytes+line)
	skip := -uintptr(unsafe.Pointer(&memory[0])) % line
	return memory[skip:][:bytes:bytes]
}

// One returns room for one T in memory, which it grows as needed.
func One[T any](e *Element, memory *[]byte) []T {
	if e.Err != nil { // the collector must see its pointers
		return make([]T, 1)
	}
	if len(*memory) <= e.Size {
		*memory = Allocate(e.Size + 1)
	}
	return slice[T](e.Over(*memory, 1))
}

// Len returns the number of elements.
func (b Buffer) Len() int { return b.n }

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
	b.data, b.n = unsafe.Add(b.data, from*b.element.Size), n
	return b
}

func (b Buffer) bytes() []byte { return unsafe.Slice((*byte)(b.data), b.n*b.element.Size) }

// Copy copies src to dst, which has the same length.
func Copy(dst, src Buffer) error {
	if dst.n > 0 && dst != src {
		copy(dst.bytes(), src.bytes())
	}
	return nil
}

// Reduce sets dst to left op right. dst and op belong to this rank.
func Reduce(dst, left, right Buffer, op Op) error {
	if dst.n == 0 {
		return nil
	}
	return dst.element.typed.reduce(dst, left, right, op)
}

// Overlap reports whether a and b share memory, and if so whether they are the
// same elements in the same order.
func Overlap(a, b Buffer) (shared, same bool) {
	if a.n == 0 || b.n == 0 {
		return false, false
	}
	distance, size := uintptr(b.data)-uintptr(a.data), a.element.Size
	shared = distance < uintptr(a.n*size) || -distance < uintptr(b.n*size)
	return shared, shared && a == b
}

// typed is what needs T.
type typed interface {
	reduce(dst, left, right Buffer, op Op) error
}

type typedAs[T any] struct{}

func slice[T any](b Buffer) []T { return unsafe.Slice((*T)(b.data), b.n) }

func (typedAs[T]) reduce(dst, left, right Buffer, op Op) error {
	return kernels.Reduce(slice[T](dst), slice[T](left), slice[T](right), op.(kernels.Op[T]))
}
