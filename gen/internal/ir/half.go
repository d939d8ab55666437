package ir

// A half is the uint16 of its bits. These give the bits that package kernels does, for NaNs too.

const (
	rebias      = (127 - 15) << 23 // the difference of the exponent biases, in place
	droppedBits = 23 - 10
	infinity16  = 0x7c00
	infinity32  = 0x7f800000
)

func (b *Builder) below(x *Node, bound uint64) *Node {
	return b.Compare(Less, x, b.Const(x.Type, bound))
}

// FromFloat16 returns the float32 that a Float16 is.
func (b *Builder) FromFloat16(half *Node) *Node {
	bits := b.Convert(half, int32Type)
	magnitude := b.WithConst(And, bits, 0x7fff)
	shifted := b.Shift(ShiftLeft, magnitude, droppedBits)
	subnormal := b.Bitcast(b.Binary(Mul, b.Convert(magnitude, float32Type), b.Float(float32Type, 0x1p-24)), Int)
	finite := b.Select(b.below(magnitude, 0x400), subnormal, b.WithConst(Add, shifted, rebias))
	unsigned := b.Select(b.below(magnitude, infinity16), finite, b.WithConst(Or, shifted, infinity32))
	return b.Bitcast(b.Binary(Or, unsigned, b.Shift(ShiftLeft, b.WithConst(And, bits, 0x8000), 16)), Float)
}

// ToFloat16 rounds a float32 to the nearest Float16, and a tie to the even one.
func (b *Builder) ToFloat16(x *Node) *Node {
	absolute := b.Abs(x)
	magnitude := b.Bitcast(absolute, Int)
	kept := b.Shift(ShiftRight, magnitude, droppedBits)
	nan := b.WithConst(Or, b.WithConst(And, kept, 0x3ff), infinity16|0x200)
	// Beside 0.5 a float32 has the spacing of a subnormal half, so the addition rounds it.
	subnormal := b.Bitcast(b.Binary(Add, absolute, b.Float(float32Type, 0.5)), Int)
	rounded := b.Binary(Add, b.WithConst(Sub, magnitude, rebias-(1<<(droppedBits-1)-1)), b.WithConst(And, kept, 1))
	normal := b.WithConst(Min, b.Shift(ShiftRight, rounded, droppedBits), infinity16)
	unsigned := b.Select(b.below(magnitude, infinity32+1), b.Select(b.below(magnitude, rebias+1<<23), subnormal, normal), nan)
	sign := b.WithConst(And, b.Shift(ShiftRight, b.Bitcast(x, Int), 16), 0x8000)
	return b.Convert(b.Binary(Or, unsigned, sign), uint16Type)
}

// FromBFloat16 returns the float32 that a BFloat16 is.
func (b *Builder) FromBFloat16(half *Node) *Node {
	return b.Bitcast(b.Shift(ShiftLeft, b.Convert(half, uint32Type), 16), Float)
}

// ToBFloat16 rounds a float32 to the nearest BFloat16, and a tie to the even one.
func (b *Builder) ToBFloat16(x *Node) *Node {
	const quiet = 1 << 22 // so that cutting the payload leaves a NaN
	bits := b.Bitcast(x, Uint)
	rounded := b.Binary(Add, b.WithConst(Add, bits, 0x7fff), b.WithConst(And, b.Shift(ShiftRight, bits, 16), 1))
	return b.Convert(b.Shift(ShiftRight, b.Select(b.IsNaN(x), b.WithConst(Or, bits, quiet), rounded), 16), uint16Type)
}
