package micro

import (
	"slices"
	"testing"

	"github.com/allfold/allfold/bench/internal/ops"
	"github.com/allfold/allfold/kernels"
)

// inL1 is the bytes of each of three operands that fit the first-level cache together.
const inL1 = 8 << 10

func raceOp[T any](b *testing.B, size int, x T, generated kernels.Op[T], fn func(l, r T) T) {
	left := slices.Repeat([]T{x}, inL1/size)
	dst, right, wrapped := slices.Clone(left), slices.Clone(left), kernels.NewOp(generated.Order(), fn)
	race(b, "op="+generated.Name(), inL1,
		contender{"NewOp", func() { must(kernels.Reduce(dst, left, right, wrapped)) }},
		contender{"allfold", func() { must(kernels.Reduce(dst, left, right, generated)) }},
	)
}

func BenchmarkGeneratedOp(b *testing.B) {
	raceOp(b, 16, ops.Affine{A: 2, B: 3}, ops.ComposeOp(), ops.Compose)
	raceOp(b, 16, ops.Matrix{A: 1, B: 2, C: 3, D: 4}, ops.MultiplyOp(), ops.Multiply)
	raceOp(b, 4, 7, ops.LastNonzeroOp(), ops.LastNonzero)
	raceOp(b, 24, ops.Moments{N: 3, Mean: 2, M2: 1}, ops.WelfordOp(), ops.Welford)
	raceOp(b, 48, ops.Box{Max: [3]float64{1, 2, 3}}, ops.BoundOp(), ops.Bound)
	raceOp(b, 72, ops.Matrix3{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}, ops.Multiply3Op(), ops.Multiply3)
}

func BenchmarkHalfSum(b *testing.B) {
	f := slices.Repeat([]kernels.Float16{kernels.NewFloat16(1.5)}, inL1/2)
	fDst, fRight := slices.Clone(f), slices.Clone(f)
	race(b, "type=Float16", inL1,
		contender{"loop", func() {
			for i, x := range f {
				fDst[i] = kernels.NewFloat16(x.Float32() + fRight[i].Float32())
			}
		}},
		contender{"allfold", func() { must(kernels.Reduce(fDst, f, fRight, kernels.Sum[kernels.Float16]())) }},
	)
	g := slices.Repeat([]kernels.BFloat16{kernels.NewBFloat16(1.5)}, inL1/2)
	gDst, gRight := slices.Clone(g), slices.Clone(g)
	race(b, "type=BFloat16", inL1,
		contender{"loop", func() {
			for i, x := range g {
				gDst[i] = kernels.NewBFloat16(x.Float32() + gRight[i].Float32())
			}
		}},
		contender{"allfold", func() { must(kernels.Reduce(gDst, g, gRight, kernels.Sum[kernels.BFloat16]())) }},
	)
}
