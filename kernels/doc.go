// Package kernels combines, totals, aggregates and scans slices, in AVX-512, AVX2 or
// NEON assembly where the CPU has it.
//
// The calls, by what they give:
//
//   - A slice, element by element: [Reduce] of two slices, [ReduceView] of two strided views, and [Fold] of many slices.
//   - One value of the elements' type: [Total], [TotalView] and [Dot], or one for each line: [TotalRows] and [TotalColumns].
//   - An extreme and its index: [ArgMax] and [ArgMin].
//   - A wide sum, a count, a range, or a mean and variance: [Aggregate] and [AggregateView].
//   - One of those for each line or each group: [AggregateAxis] and [AggregateByKey].
//   - Running totals: [Scan] and [Exscan].
//   - A sum of floats without rounding: [Exact].
//
// An [Op] says how two elements combine. [Sum], [Prod], [Max], [Min], [And],
// [Or], [Xor], [MaxLoc] and [MinLoc] are built in; [NewOp] and [NewSliceOp] wrap
// a Go function, and the opgen command compiles one to assembly.
//
// An [Aggregator] lifts each element to another type before an op combines them. [Count], [SumAs],
// [MinMax] and [MeanVar] are built in; [Using] and [NewAggregator] make one of an op. The
// options [Valid] and [SkipNaN] skip nulls and NaNs, and [Parallel] uses several cores.
//
// Results are those of Go's own arithmetic: integers wrap, and Max and Min
// follow the built-in functions. Every instruction set gives the same bits,
// apart from the payload of a NaN.
//
// ALLFOLD_ISA=avx2 turns AVX-512 off. ALLFOLD_ISA=generic or
// the purego build tag turns the assembly off.
package kernels
