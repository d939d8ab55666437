// Package kernels combines slices element by element, or reduces one to a value, in
// AVX-512, AVX2 or NEON assembly where the CPU has it.
//
// An [Op] says how two elements combine. [Sum], [Prod], [Max], [Min], [And],
// [Or], [Xor], [MaxLoc] and [MinLoc] are built in; [NewOp] and [NewSliceOp] wrap
// a Go function, and the opgen command compiles one to assembly.
// [Reduce] applies an op to two slices, [ReduceView] to two
// strided views, and [Fold] to many slices. [Total] reduces one slice,
// as do [Dot], [ArgMax] and [ArgMin]. [Exact] sums floats without rounding.
//
// Results are those of Go's own arithmetic: integers wrap, and Max and Min
// follow the built-in functions. Every instruction set gives the same bits,
// apart from the payload of a NaN.
//
// ALLFOLD_ISA=avx2 turns AVX-512 off. ALLFOLD_ISA=generic or
// the purego build tag turns the assembly off.
package kernels
