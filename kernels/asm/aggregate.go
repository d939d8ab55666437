package asm

import (
	"math"
	"unsafe"
)

// A Map kernel sets dst[i] = f(x[i], *arg) for i < n. dst may be x if the sizes are equal.
type Map = func(dst, x, arg unsafe.Pointer, n int)

// A Scatter kernel takes int64 keys, which it does not check, and is:
//
//	for i := range n {
//		dst[keys[i]] = op(dst[keys[i]], x[i])
//	}
type Scatter = func(dst, keys, x unsafe.Pointer, n int)

// A Routine is the implementations of a kernel that belongs to no op.
type Routine[F any] struct {
	Portable F
	Assembly map[string]F // by instruction set; nil in a build without assembly
}

// Convert holds Go's conversions by source and destination: from each real kind to Float32 and Float64, from
// the shorter integers to Int64, and from Float32 to the halves. They ignore arg. The other entries are zero.
var Convert = [Kinds][Kinds]Routine[Map]{
	Int8:   fromShortInteger[int8](),
	Int16:  fromShortInteger[int16](),
	Int32:  fromShortInteger[int32](),
	Int64:  toFloats[int64](),
	Uint8:  fromShortInteger[uint8](),
	Uint16: fromShortInteger[uint16](),
	Uint32: fromShortInteger[uint32](),
	Uint64: toFloats[uint64](),
	Float32: {
		Float64:  {Portable: convert[float64, float32]},
		Float16:  {Portable: unary(narrowFloat16Portable)},
		BFloat16: {Portable: unary(narrowBFloat16Portable)},
	},
	Float64:  {Float32: {Portable: convert[float32, float64]}},
	Float16:  {Float32: {Portable: fromFloat16[float32]}, Float64: {Portable: fromFloat16[float64]}},
	BFloat16: {Float32: {Portable: fromBFloat16[float32]}, Float64: {Portable: fromBFloat16[float64]}},
}

// LongestWideSum is the most elements that a WideSum takes.
const LongestWideSum = 1 << 16

// WideSum sets the one int64 at dst to the sum of n integers of a kind shorter than that. It ignores arg.
var WideSum = [Kinds]Routine[Map]{
	Int8:   {Portable: wideSum[int8]},
	Int16:  {Portable: wideSum[int16]},
	Int32:  {Portable: wideSum[int32]},
	Uint8:  {Portable: wideSum[uint8]},
	Uint16: {Portable: wideSum[uint16]},
	Uint32: {Portable: wideSum[uint32]},
}

// SumAsFloat64 sets the one float64 at dst to what Sum's Totals would make of a block of n float32s, once they are converted.
// It ignores arg. It has no portable twin, since those two passes are that.
var SumAsFloat64 Routine[Map]

// FillNaNs replaces each NaN of a float kind with *arg.
var FillNaNs = [Kinds]Routine[Map]{
	Float32:  {Portable: fillNaNs[uint32](infinity32)},
	Float64:  {Portable: fillNaNs[uint64](math.Float64bits(math.Inf(1)))},
	Float16:  {Portable: fillNaNs[uint16](infinity16)},
	BFloat16: {Portable: fillNaNs[uint16](infinity32 >> 16)},
}

// ClearNaNs clears bit i of the uint64 words at dst if x[i] is a NaN of a float kind. It ignores arg. The assembly takes only multiples of 64.
var ClearNaNs = [Kinds]Routine[Map]{
	Float32:  {Portable: clearNaNs[uint32](infinity32)},
	Float64:  {Portable: clearNaNs[uint64](math.Float64bits(math.Inf(1)))},
	Float16:  {Portable: clearNaNs[uint16](infinity16)},
	BFloat16: {Portable: clearNaNs[uint16](infinity32 >> 16)},
}

// IsNumber maps a float64 to an int64: 0 for a NaN, and otherwise 1.
var IsNumber = Routine[Map]{Portable: isNumber}

// Subtract maps a float64 to x[i] - *arg.
var Subtract = Routine[Map]{Portable: subtract}

// FillNulls, by log2 of the element's size, keeps x[i] if bit i is set, and otherwise gives the fill. arg points
// to a uint64 whose low bytes are the fill, followed by the bits in uint64 words, least significant first.
var FillNulls = [4]Routine[Map]{
	{Portable: fillNulls[uint8]}, {Portable: fillNulls[uint16]}, {Portable: fillNulls[uint32]}, {Portable: fillNulls[uint64]},
}

// Pack, by log2 of the element's size and by a stride of 2 to 4 elements, sets dst[i] = x[i*stride].
// It may read the gaps between the elements, but nothing after the last.
var Pack = [4][5]Routine[Map]{packs[uint8](), packs[uint16](), packs[uint32](), packs[uint64]()}

// Gather, by log2 of the element's size, is Pack for any stride, and reads no gap. arg points to the stride, an int of bytes.
var Gather = [4]Routine[Map]{{Portable: gather[uint8]}, {Portable: gather[uint16]}, {Portable: gather[uint32]}, {Portable: gather[uint64]}}

// A Bounds kernel sets the two elements at dst to the least and the greatest of n > 0, as Min and Max would. It ignores arg.
type Bounds = Map

// A Find kernel passes over whole vectors that lack the bits at arg. It sets the int at dst to how many of the n elements are left.
type Find = Map

// ScanGroup is how many elements a Scan of a float Sum adds among themselves, by Sklansky's tree, before
// it adds each of their prefixes to the last result of the group before.
const ScanGroup = 8

// extremes and moments are the elements of MinMax and Moments.
type (
	extremes[T any] struct{ Min, Max T }
	moments         struct {
		N        int64
		Mean, M2 float64
	}
)

func (k Kernels) with(scan Map, scatter Scatter) Kernels {
	k.Scan, k.Scatter = scan, scatter
	return k
}
