package ir

import (
	"math/big"
	"math/bits"
)

// DivideBy divides an integer by a constant that is not 0, rounding towards
// zero. Neither architecture divides integer vectors, so it multiplies.
func (b *Builder) DivideBy(x *Node, divisor uint64) *Node {
	if x.Type.Kind == Uint {
		return b.divideUnsigned(x, divisor)
	}
	sign := b.Shift(ShiftRight, x, uint64(x.Type.Bits()))
	withSign := func(v *Node) *Node { return b.Binary(Sub, b.Binary(Xor, v, sign), sign) }
	negative := x.Type.Signed(divisor) < 0
	if negative {
		divisor = -divisor & x.Type.Ones()
	}
	quotient := withSign(b.Bitcast(b.divideUnsigned(b.Bitcast(withSign(x), Uint), divisor), Int))
	if negative {
		return b.Neg(quotient)
	}
	return quotient
}

// divideUnsigned uses Granlund and Montgomery's rounded-up reciprocal.
func (b *Builder) divideUnsigned(x *Node, divisor uint64) *Node {
	log := uint(bits.Len64(divisor - 1))
	if divisor&(divisor-1) == 0 {
		return b.Shift(ShiftRight, x, uint64(log))
	}
	d, reciprocal := new(big.Int).SetUint64(divisor), new(big.Int).Lsh(big.NewInt(1), log)
	reciprocal.Sub(reciprocal, d).Lsh(reciprocal, uint(x.Type.Bits())).Div(reciprocal, d)
	high := b.multiplyHigh(x, reciprocal.Uint64()+1)
	return b.Shift(ShiftRight, b.Binary(Add, high, b.Shift(ShiftRight, b.Binary(Sub, x, high), 1)), uint64(log-1))
}

// multiplyHigh returns the upper half of x*factor, by long multiplication in half-lanes.
func (b *Builder) multiplyHigh(x *Node, factor uint64) *Node {
	half := uint64(x.Type.Bits() / 2)
	mask := uint64(1)<<half - 1
	low := func(v *Node) *Node { return b.WithConst(And, v, mask) }
	high := func(v *Node) *Node { return b.Shift(ShiftRight, v, half) }
	middle := b.Binary(Add, b.WithConst(Mul, high(x), factor&mask), high(b.WithConst(Mul, low(x), factor&mask)))
	carry := b.Binary(Add, b.WithConst(Mul, low(x), factor>>half), low(middle))
	return b.Binary(Add, b.Binary(Add, b.WithConst(Mul, high(x), factor>>half), high(middle)), high(carry))
}
