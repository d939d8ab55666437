package asm

import "math"

const (
	// rebias is the difference of the exponent biases of float32 and binary16, in place.
	rebias      = (127 - 15) << 23
	droppedBits = 23 - 10
	infinity16  = 0x7c00
	infinity32  = 0x7f800000
)

// FromBinary16 converts an IEEE half-precision number, exactly.
func FromBinary16(h uint16) float32 {
	sign, magnitude := uint32(h&0x8000)<<16, uint32(h&0x7fff)
	switch {
	case magnitude >= infinity16:
		return math.Float32frombits(sign | infinity32 | magnitude<<droppedBits)
	case magnitude < 0x400: // subnormal
		return math.Float32frombits(sign | math.Float32bits(float32(magnitude)*0x1p-24))
	}
	return math.Float32frombits(sign | (magnitude<<droppedBits + rebias))
}

// ToBinary16 rounds to the nearest half-precision number, and a tie to the even one.
func ToBinary16(x float32) uint16 {
	bits := math.Float32bits(x)
	sign, magnitude := uint16(bits>>16&0x8000), bits&0x7fffffff
	switch {
	case magnitude > infinity32:
		return sign | infinity16 | 0x200 | uint16(magnitude>>droppedBits&0x3ff)
	case magnitude < rebias+1<<23: // subnormal: beside 0.5 a float32 has the same spacing, so the addition rounds it
		return sign | uint16(math.Float32bits(math.Float32frombits(magnitude)+0.5))
	}
	magnitude += 1<<(droppedBits-1) - 1 + magnitude>>droppedBits&1
	return sign | uint16(min(infinity16, (magnitude-rebias)>>droppedBits))
}
