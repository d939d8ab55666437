package kernels

import (
	"slices"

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
	// Assembly is the kernels for each instruction set of this architecture.
	Assembly []Assembly[T]

	// Contiguous and Strided are those of an Assembly for AVX2 on amd64, or NEON on arm64. The first format has them instead.
	Contiguous func(dst, left, right *T, n int)
	Strided    func(dst, left, right *T, count, block, dstStride, leftStride, rightStride int)
}

// Assembly is an [Impl]'s kernels for one instruction set. Use keyed fields: more may come.
type Assembly[T any] struct {
	_ struct{}
	// ISA names the instruction set, as [ISA] does.
	ISA string
	// Contiguous is Portable for n elements.
	Contiguous func(dst, left, right *T, n int)
	// Strided is Contiguous for count blocks, whose strides are in bytes.
	Strided func(dst, left, right *T, count, block, dstStride, leftStride, rightStride int)
	// Totals sets each of count elements of dst to the [Total] of a block of x, whose stride is
	// in bytes. A block has 1 to 1,024 elements. It may be nil.
	Totals func(dst, x *T, count, block, stride int)
}

// NewGeneratedOp returns the op that runs the best of impl's assembly that this CPU
// can, and else its portable loop. It is what opgen's output calls.
func NewGeneratedOp[T any](impl Impl[T]) Op[T] {
	op := NewSliceOp(impl.Order, impl.Portable)
	k := op.untyped()
	k.name = impl.Name
	firstFormat := []Assembly[T]{
		{ISA: "avx2", Contiguous: impl.Contiguous, Strided: impl.Strided},
		{ISA: "neon", Contiguous: impl.Contiguous, Strided: impl.Strided},
	}
	var all []asm.Assembly
	for _, a := range slices.Concat(impl.Assembly, firstFormat) {
		if a.Contiguous != nil && a.Strided != nil {
			// The types differ only in what their pointers point to. An adapter would cost a call.
			all = append(all, asm.Assembly{ISA: a.ISA, Contiguous: as[asm.Contiguous](a.Contiguous), Strided: as[asm.Strided](a.Strided), Totals: as[asm.Totals](a.Totals)})
		}
	}
	if all != nil && impl.Size != k.size {
		k.err = badArgument("op %s was generated for elements of %d bytes, but they now have %d; run go generate", impl.Name, impl.Size, k.size)
	}
	k.accelerate(all)
	return op
}
