package kernels

import (
	"unsafe"

	"github.com/allfold/allfold/kernels/asm"
)

// An Impl is the kernels that opgen has made of a function. Use keyed fields: more may come.
type Impl[T any] struct {
	_     struct{}
	Name  string
	Order Order
	// Size is the bytes of a T that the assembly was made for. It catches output that is out of date.
	Size int
	// Portable sets dst[i] to left[i] op right[i]. dst may be left or right.
	Portable func(dst, left, right []T)
	// Contiguous is Portable for n elements, in AVX2 on amd64 and NEON on arm64. Elsewhere it is nil.
	Contiguous func(dst, left, right *T, n int)
	// Strided is Contiguous for count blocks, whose strides are in bytes.
	Strided func(dst, left, right *T, count, block, dstStride, leftStride, rightStride int)
}

// NewGeneratedOp returns the op that runs impl's assembly where this CPU can,
// and else its portable loop. It is what opgen's output calls.
func NewGeneratedOp[T any](impl Impl[T]) Op[T] {
	op := NewSliceOp(impl.Order, impl.Portable)
	k := op.untyped()
	k.name = impl.Name
	switch {
	case impl.Contiguous == nil || impl.Strided == nil:
		k.accelerate(nil, nil)
	case impl.Size != k.size:
		k.err = badArgument("op %s was generated for elements of %d bytes, but they now have %d; run go generate", impl.Name, impl.Size, k.size)
	default:
		// The types differ only in what their pointers point to. An adapter would cost a call.
		k.accelerate(*(*asm.Contiguous)(unsafe.Pointer(&impl.Contiguous)), *(*asm.Strided)(unsafe.Pointer(&impl.Strided)))
	}
	return op
}
