package kernels

import "math"

// These multiply as Prod does, with the same roundings, but keep exponents apart where they have no bounds.

// A scaledReal is left * right * 2^exponent. The multiplication waits until its result is
// needed, so that a subnormal product is rounded only once.
type scaledReal[F float32 | float64] struct {
	left, right F // of magnitudes from leastFraction to 1, unless zero or not finite
	exponent    int64
}

const (
	leastFractionBits = 30
	leastFraction     = 1.0 / (1 << leastFractionBits)
)

func liftReal[F float32 | float64](x F) scaledReal[F] {
	fraction, exponent := math.Frexp(float64(x))
	return scaledReal[F]{F(fraction), 1, int64(exponent)}
}

func (x scaledReal[F]) rounded() (fraction F, exponent int64) {
	fraction = x.left * x.right
	if fraction*fraction < leastFraction*leastFraction {
		return fraction / leastFraction, x.exponent - leastFractionBits
	}
	return fraction, x.exponent
}

func multiplyReal[F float32 | float64](x, y scaledReal[F]) scaledReal[F] {
	left, leftExponent := x.rounded()
	right, rightExponent := y.rounded()
	return scaledReal[F]{left, right, leftExponent + rightExponent}
}

func lowerReal[F float32 | float64](x scaledReal[F]) F {
	if fraction := x.left * x.right; !inRange(fraction) {
		return fraction
	}
	// With half of the exponent each, both factors are exact if their product is anywhere near the range.
	half := x.exponent / 2
	return F(timesPowerOfTwo(float64(x.left), half)) * F(timesPowerOfTwo(float64(x.right), x.exponent-half))
}

// A scaledPart is fraction * 2^exponent. The two parts of a complex number may differ by any factor.
type scaledPart struct {
	fraction float64 // of a magnitude from 1/2 to 1, unless zero or not finite
	exponent int64
}

type scaledComplex struct{ re, im scaledPart }

func normalize(x float64, exponent int64) scaledPart {
	fraction, more := math.Frexp(x)
	return scaledPart{fraction, exponent + int64(more)}
}

func (x scaledPart) plus(y scaledPart) scaledPart {
	if x.fraction == 0 || y.fraction != 0 && y.exponent > x.exponent {
		x, y = y, x
	}
	// An addend so far below the other's last bit changes nothing, wherever it lies.
	const negligible = -200
	return normalize(x.fraction+timesPowerOfTwo(y.fraction, max(negligible, y.exponent-x.exponent)), x.exponent)
}

func liftComplex[F float32 | float64](x [2]F) scaledComplex {
	return scaledComplex{normalize(float64(x[0]), 0), normalize(float64(x[1]), 0)}
}

// multiplyComplex rounds its operands to the precision of F, and leaves its result to the next step or lowerComplex.
func multiplyComplex[F float32 | float64](x, y scaledComplex) scaledComplex {
	times := func(a, b scaledPart) scaledPart {
		return normalize(float64(F(a.fraction))*float64(F(b.fraction)), a.exponent+b.exponent)
	}
	minusIm := scaledPart{-x.im.fraction, x.im.exponent}
	return scaledComplex{times(x.re, y.re).plus(times(minusIm, y.im)), times(x.re, y.im).plus(times(x.im, y.re))}
}

func lowerComplex[F float32 | float64](x scaledComplex) [2]F {
	return [2]F{F(timesPowerOfTwo(x.re.fraction, x.re.exponent)), F(timesPowerOfTwo(x.im.fraction, x.im.exponent))}
}

// timesPowerOfTwo is math.Ldexp for an exponent that may not fit an int.
func timesPowerOfTwo(x float64, exponent int64) float64 {
	const beyondRange = 4096
	return math.Ldexp(x, int(max(-beyondRange, min(exponent, beyondRange))))
}
