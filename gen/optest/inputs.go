package optest

import (
	"math"
	"math/rand/v2"
)

// inputs is a kind of test data.
type inputs int

const (
	counting inputs = iota // 1 to 4: many ties, and exact arithmetic
	awkward                // zeros, extremes, NaN
	moderate               // both signs; no float of one operand cancels one of the other
)

// fuses reports whether this compiler computes x*y+z with one rounding.
var fuses = multiplyAdd(1+0x1p-30, 1-0x1p-30, -1) != 0

//go:noinline
func multiplyAdd(x, y, z float64) float64 { return x*y + z }

func draw[T any](rng *rand.Rand, n int, kind inputs, side int) []T {
	elements := make([]T, n)
	for i := range elements {
		for _, s := range scalarsOf[T]() {
			drawScalar(rng, &elements[i], s, kind, side)
		}
	}
	return elements
}

func drawScalar[T any](rng *rand.Rand, element *T, s scalar, kind inputs, side int) {
	bits := uint64(1 + rng.IntN(4))
	x, top := float64(bits), uint64(1)<<(8*s.size-1)
	switch kind {
	case awkward:
		bits = []uint64{0, 0, 1, top, top - 1, math.MaxUint64, rng.Uint64()}[rng.IntN(7)]
		x = math.Copysign([]float64{0, 0, 1, math.NaN(), math.Inf(1), 1e-40, 3e38, rng.Float64()}[rng.IntN(8)], rng.NormFloat64())
	case moderate:
		bits, x = rng.Uint64(), math.Ldexp(float64(2*rng.IntN(256)-255), -5-side)
	}
	set(element, s, bits, x)
}
