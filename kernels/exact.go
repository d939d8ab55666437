package kernels

import (
	"math"
	"math/bits"
)

// An Exact is a sum of float64s without any rounding, so it does not depend on their order
// or on how they were shared out. [SumExact] combines several, through any collective.
//
// The zero value is 0. It is free of pointers, and holds the sum of 2^75 numbers of any size.
// As with any variable, one goroutine at a time may change it. A nil *Exact ignores additions,
// and its value is NaN.
//
// It prints as its [Exact.Float64], and encodes as text, JSON, binary or gob without any rounding.
type Exact struct {
	// The sum of limbs[i] * 2^(digitBits*i + limbExponent). Once carried, all but the last are digits.
	limbs    [limbCount]int64
	deposits uint32 // since the last carry
	special  special
}

const (
	digitBits, digitMask = 32, 1<<32 - 1
	// The limbs reach from the last bit of the least product to 2^75 times the greatest.
	limbCount = 133
	// The limbs below floatLimb hold bits that only products have.
	floatLimb    = 34
	limbExponent = leastExponent - floatLimb*digitBits
	// A sum whose last limb reaches this size is an infinity, so that no limb wraps.
	lastLimbLimit = 1 << 61

	fractionBits, fractionMask = 52, 1<<52 - 1
	leastExponent              = -1074 // of the last bit of a subnormal
	specialExponent            = 0x7ff // the biased one of NaN and the infinities

	// A deposit changes a limb by at most 2^52, so this many fit in beside a digit.
	mostDeposits = 2000
)

// special is the values that have been added, but have no place in the limbs.
type special uint32

const (
	plusInfinity special = 1 << iota
	minusInfinity
	notANumber = plusInfinity | minusInfinity
)

// SumExact returns the op that adds two accumulators. Equal sums give equal results, by ==.
func SumExact() Op[Exact] { return sumExact }

var sumExact = func() Op[Exact] {
	op := NewSliceOp(Commutative, func(dst, left, right []Exact) {
		for i := range dst {
			sum, other := left[i], right[i]
			sum.carry()
			other.carry()
			for j, limb := range other.limbs {
				sum.limbs[j] += limb
			}
			sum.special |= other.special
			sum.carry()
			dst[i] = sum
		}
	})
	op.kernel.name, op.kernel.identity = "SumExact", arrayAt(new(Exact))
	return op
}()

// carry puts e in the one form that its sum has.
func (e *Exact) carry() {
	var carry int64
	for i, limb := range e.limbs[:limbCount-1] {
		limb += carry
		e.limbs[i], carry = limb&digitMask, limb>>digitBits
	}
	e.limbs[limbCount-1] += carry
	e.deposits = 0
	if last := e.limbs[limbCount-1]; max(last, -last) >= lastLimbLimit {
		e.special |= specialOf(float64(last))
	}
	if e.special != 0 {
		clear(e.limbs[:]) // they no longer count
	}
}

// reserve makes room for up to mostDeposits.
func (e *Exact) reserve(deposits int) {
	if e.deposits > uint32(mostDeposits-deposits) {
		e.carry()
	}
	e.deposits += uint32(deposits)
}

// deposit adds significand * 2^exponent. The significand has at most 53 bits and a sign.
func (e *Exact) deposit(significand int64, exponent int) {
	position := uint(exponent - limbExponent)
	limb, shift := position/digitBits, position%digitBits
	e.limbs[limb] += significand << shift & digitMask
	e.limbs[limb+1] += significand >> ((digitBits - shift) & 63)
}

// addOne needs a deposit reserved.
func (e *Exact) addOne(x float64) {
	if !isFinite(x) {
		e.special |= specialOf(x)
		return
	}
	significand, exponent := decompose(x)
	sign := int64(math.Float64bits(x)) >> 63
	e.deposit(int64(significand)^sign-sign, exponent)
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// decompose returns the magnitude of a finite x as significand * 2^exponent.
func decompose(x float64) (significand uint64, exponent int) {
	word := math.Float64bits(x)
	biased := int(word>>fractionBits) & specialExponent
	if biased == 0 {
		return word & fractionMask, leastExponent
	}
	return word&fractionMask | 1<<fractionBits, biased - 1 + leastExponent
}

func specialOf(x float64) special {
	switch {
	case x > 0:
		return plusInfinity
	case x < 0:
		return minusInfinity
	}
	return notANumber
}

// Float64 returns the sum, rounded once to nearest even. It is an infinity if that overflows
// or one was added, and NaN if both were, or a NaN. A sum of zero is +0.
func (e *Exact) Float64() float64 {
	switch {
	case e == nil || e.special == notANumber:
		return math.NaN()
	case e.special == plusInfinity:
		return math.Inf(1)
	case e.special == minusInfinity:
		return math.Inf(-1)
	}
	sum := *e
	sum.carry()
	if sum.special != 0 {
		return sum.Float64()
	}
	if sum.limbs[limbCount-1] >= 0 {
		return sum.round()
	}
	for i := range sum.limbs {
		sum.limbs[i] = -sum.limbs[i]
	}
	sum.carry()
	return -sum.round()
}

// round takes a sum that is carried, and not negative.
func (e *Exact) round() float64 {
	top := limbCount - 1
	if e.limbs[top] != 0 {
		return math.Inf(1)
	}
	for top > 2 && e.limbs[top] == 0 {
		top--
	}
	// Three digits hold the significand and the bit after it. All that follows counts only as not zero.
	high, low := uint64(e.limbs[top]), uint64(e.limbs[top-1])<<digitBits|uint64(e.limbs[top-2])
	extra := bits.Len64(high)
	window := high<<(64-extra) | low>>extra
	inexact := low<<(64-extra) != 0
	for _, limb := range e.limbs[:top-2] {
		inexact = inexact || limb != 0
	}
	if inexact {
		window |= 1
	}
	// The window keeps 53 bits, or fewer for a subnormal, so that the scaling is exact.
	exponent := digitBits*(top-2) + extra + limbExponent
	dropped := max(63-fractionBits, leastExponent-exponent)
	if dropped > 64 {
		return 0
	}
	const tie = 1 << 63
	significand, rest := window>>dropped, window<<(64-dropped)
	if rest > tie || rest == tie && significand%2 == 1 {
		significand++
	}
	return math.Ldexp(float64(significand), exponent+dropped)
}
