package kernels

import (
	"unsafe"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/isa"
	"github.com/allfold/allfold/internal/rawview"
	"github.com/allfold/allfold/kernels/asm"
)

// Aggregates erase their two types, so that each traversal is compiled once. This file
// has all their uses of unsafe: an array is only ever read as the type that it was made of,
// or as one of the same size that is free of pointers as that is.

// An array is adjacent elements of a size. Its user knows how many.
type array struct {
	first unsafe.Pointer
	size  int
}

func arrayOf[T any](s []T) array { return array{base(s), sizeOf[T]()} }

func arrayAt[T any](p *T) array { return array{unsafe.Pointer(p), sizeOf[T]()} }

// stackArray is arrayAt for a variable that only built-in kernels touch, on this goroutine. It need not escape.
func stackArray[T any](p *T) array { return array{forAssembly(p), sizeOf[T]()} }

func sliceOf[T any](a array, n int) []T { return unsafe.Slice((*T)(a.first), n) }

func firstOf[T any](a array) *T { return (*T)(a.first) }

// from returns the elements from one on, which must exist.
func (a array) from(i int) array { return a.after(i * a.size) }

func (a array) after(bytes int) array { return array{unsafe.Add(a.first, bytes), a.size} }

// An anyView is a view of some type. Its layout does not depend on which.
type anyView dtype.View[struct{}]

// erase returns a pointer that must stay off the heap, since the view need not escape.
func erase[T any](v *dtype.View[T]) *anyView { return (*anyView)(forAssembly(v)) }

func restore[T any](v *anyView) *dtype.View[T] { return (*dtype.View[T])(unsafe.Pointer(v)) }

// rawOf shows the inside of a view.
func rawOf[T any](v *dtype.View[T]) *rawview.View { return (*rawview.View)(unsafe.Pointer(v)) }

// A mapping is a Map kernel. The zero value is none.
type mapping struct {
	kernel   asm.Map
	assembly bool // the race detector cannot see what it touches
}

// mappingOf returns the best form of a routine that may run.
func mappingOf(r asm.Routine[asm.Map]) mapping {
	if kernel, ok := isa.Best(r.Assembly); ok {
		return mapping{kernel, true}
	}
	return mapping{kernel: r.Portable}
}

// apply is never inlined because its prologue is the preemption point.
//
//go:noinline
func (m mapping) apply(dst, x, arg array, n int) {
	if raceEnabled && m.assembly {
		reportAccess(dst.first, n*dst.size, x.first, x.first, n*x.size)
	}
	m.kernel(dst.first, x.first, arg.first, n)
}

// sum is apply for a kernel that writes one element, or only scratch memory.
//
//go:noinline
func (m mapping) sum(dst, x array, n int) {
	if raceEnabled && m.assembly {
		reportAccess(dst.first, dst.size, x.first, x.first, n*x.size)
	}
	m.kernel(dst.first, x.first, nil, n)
}

// mappingFor gives a loop over slices the form of a mapping.
func mappingFor[D, S any](loop func(dst []D, x []S, arg *D)) mapping {
	return mapping{kernel: func(dst, x, arg unsafe.Pointer, n int) {
		loop(unsafe.Slice((*D)(dst), n), unsafe.Slice((*S)(x), n), (*D)(arg))
	}}
}

// mappingTo gives a function of all the elements the form of a mapping that writes one.
func mappingTo[T any](total func(x []T) T) mapping {
	return mapping{kernel: func(dst, x, _ unsafe.Pointer, n int) { *(*T)(dst) = total(unsafe.Slice((*T)(x), n)) }}
}

// A scatter sets dst[keys[i]] to dst[keys[i]] op x[i], for i in order.
type scatter = func(dst, keys, x unsafe.Pointer, n int)

// scatterFor gives a function that updates one element the form of a scatter. The keys have been checked.
func scatterFor[T any](update func(dst, x *T)) scatter {
	return func(dst, keys, x unsafe.Pointer, n int) {
		values := unsafe.Slice((*T)(x), n)
		for i, key := range unsafe.Slice((*int64)(keys), n) {
			update(bytesAfter((*T)(dst), int(key)*sizeOf[T]()), &values[i])
		}
	}
}

// scatterOver does the same for a function of many.
func scatterOver[T any](update func(dst *T, keys []int64, x []T)) scatter {
	return func(dst, keys, x unsafe.Pointer, n int) {
		update((*T)(dst), unsafe.Slice((*int64)(keys), n), unsafe.Slice((*T)(x), n))
	}
}

// alone returns a slice of one variable.
func alone[T any](p *T) []T { return unsafe.Slice(p, 1) }

// sharesMemory reports whether two slices of any types do.
func sharesMemory[A, B any](a []A, b []B) bool {
	return meet(unsafe.Pointer(unsafe.SliceData(a)), unsafe.Pointer(unsafe.SliceData(b)), uintptr(len(a))*unsafe.Sizeof(a[0]), uintptr(len(b))*unsafe.Sizeof(b[0]))
}
