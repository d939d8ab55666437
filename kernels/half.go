package kernels

import (
	"fmt"
	"math"

	"github.com/allfold/allfold/kernels/asm"
)

// A Float16 is an IEEE 754 half-precision number: 5 bits of exponent, 11 of
// precision. Each step of a reduction rounds to nearest even. It is a struct so
// that it is never summed as an integer.
//
// It prints and encodes as the float32 that it equals.
type Float16 struct{ f16 uint16 }

// A BFloat16 is the upper half of a float32: 8 bits of exponent, 8 of precision.
// Each step of a reduction rounds to nearest even.
//
// It prints and encodes as the float32 that it equals.
type BFloat16 struct{ bf16 uint16 }

// Half is the 16-bit floats, and types defined from them.
type Half interface {
	~struct{ f16 uint16 } | ~struct{ bf16 uint16 }
}

// NewFloat16 rounds x to nearest even.
func NewFloat16(x float32) Float16 { return Float16{asm.ToBinary16(x)} }

// Float16FromBits returns the number with the given encoding.
func Float16FromBits(bits uint16) Float16 { return Float16{bits} }

// Float32 returns h exactly.
func (h Float16) Float32() float32 { return asm.FromBinary16(h.f16) }

// Bits returns h's encoding.
func (h Float16) Bits() uint16 { return h.f16 }

// String formats h as its float32.
func (h Float16) String() string { return fmt.Sprint(h.Float32()) }

// NewBFloat16 rounds x to nearest even.
func NewBFloat16(x float32) BFloat16 {
	bits := math.Float32bits(x)
	if x != x {
		const quiet = 0x40 // so that cutting the payload leaves a NaN
		return BFloat16{uint16(bits>>16) | quiet}
	}
	return BFloat16{uint16((bits + 0x7fff + bits>>16&1) >> 16)}
}

// BFloat16FromBits returns the number with the given encoding.
func BFloat16FromBits(bits uint16) BFloat16 { return BFloat16{bits} }

// Float32 returns h exactly.
func (h BFloat16) Float32() float32 { return math.Float32frombits(uint32(h.bf16) << 16) }

// Bits returns h's encoding.
func (h BFloat16) Bits() uint16 { return h.bf16 }

// String formats h as its float32.
func (h BFloat16) String() string { return fmt.Sprint(h.Float32()) }
