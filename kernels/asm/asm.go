// Package asm holds the generated kernels of the built-in ops. They check
// nothing. It serves packages kernels and coll, and is not covered by the compatibility
// promise.
package asm

import "unsafe"

// A Kind is the machine representation of an element.
type Kind int

// The kinds. In the tables of MaxLoc and MinLoc they are those of the Value.
const (
	Int8 Kind = iota
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Float16
	BFloat16
	Complex64
	Complex128
	Kinds // how many there are
)

// A Contiguous kernel is:
//
//	for i := range n {
//		dst[i] = op(left[i], right[i])
//	}
type Contiguous = func(dst, left, right unsafe.Pointer, n int)

// A Strided kernel is, with strides in bytes:
//
//	for range count {
//		contiguous(dst, left, right, block)
//		dst, left, right = dst+dstStride, left+leftStride, right+rightStride
//	}
type Strided = func(dst, left, right unsafe.Pointer, count, block, dstStride, leftStride, rightStride int)

// Kernels are the implementations of one op for one kind.
type Kernels struct {
	Size     int // of an element, in bytes
	Portable Contiguous
	Vector   Contiguous // AVX2 or NEON; nil in a build without assembly
	Strided  Strided    // likewise
}

// A Table holds an op's kernels by kind.
type Table [Kinds]Kernels

// These work on cache lines of 64 bytes, for n > 0. They need AVX2, and are nil in a build without it.
var (
	// StreamLines copies n lines to an aligned dst, past the caches.
	StreamLines func(dst, src unsafe.Pointer, n int)
	// FenceLines keeps later stores from overtaking those of StreamLines.
	FenceLines func()
	// CopyLinePairs copies 2n lines, taking turns between the halves.
	CopyLinePairs func(dst, src unsafe.Pointer, n int)
	// MoveString copies n bytes with REP MOVSB.
	MoveString func(dst, src unsafe.Pointer, n int)
	// PrefetchLine starts fetching a line to be read.
	PrefetchLine func(p unsafe.Pointer)
	// ClaimLines starts fetching n lines to be written.
	ClaimLines func(p unsafe.Pointer, n int)
)

// loc has the layout of kernels.Loc.
type loc[T any] struct {
	Value T
	Index int
}

// Untyped gives a loop over slices the signature of a kernel.
func Untyped[D, S any](loop func(dst []D, left, right []S)) Contiguous {
	return func(dst, left, right unsafe.Pointer, n int) {
		loop(unsafe.Slice((*D)(dst), n), unsafe.Slice((*S)(left), n), unsafe.Slice((*S)(right), n))
	}
}

func portable[D, S any](loop func(dst []D, left, right []S)) Kernels {
	return Kernels{Size: int(unsafe.Sizeof(*new(D))), Portable: Untyped(loop)}
}
