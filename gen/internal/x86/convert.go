package x86

import (
	"math"

	"github.com/allfold/allfold/gen/internal/ir"
	"github.com/allfold/allfold/gen/internal/vector"
)

var int64Lane = ir.Type{Kind: ir.Int, Size: 8}

// convert carries out an ir.Convert to or from a float. Beside 8-byte lanes, a 4-byte value is the low half of one.
func (s step) convert(from, to ir.Type, x value) value {
	switch {
	case from.Size < to.Size:
		return s.widen(ir.Binary32, s.lowHalves(x))
	case from.Size > to.Size && to.Kind == ir.Float:
		return s.toLowHalves(s.narrow(ir.Binary32, x))
	case from.Size > to.Size:
		truncate := map[int]instruction{xmmBytes: s.VCVTTPD2DQX, ymmBytes: s.VCVTTPD2DQY, zmmBytes: s.VCVTTPD2DQ}[s.bytes]
		return s.toLowHalves(s.shrink(truncate, x))
	case to.Size == 4 && to.Kind == ir.Float:
		return s.read(s.VCVTDQ2PS, x)
	case to.Size == 4:
		return s.read(s.VCVTTPS2DQ, x)
	case to.Kind == ir.Float:
		return s.toFloat64(from, x)
	case to.Kind == ir.Int:
		return s.toInt64(x)
	}
	return s.toUint64(x)
}

// lowHalves packs the low halves of 8-byte lanes.
func (s step) lowHalves(x value) value {
	if s.target.evex {
		return s.shrink(s.VPMOVQD, x)
	}
	const evens = 0b10_00
	if x = s.do(with(evens, s.VPSHUFD), x); s.bytes == ymmBytes {
		return s.do(with(evens, s.VPERMQ), x)
	}
	return x
}

func (s step) toLowHalves(x value) value { return s.extend(s.VPMOVZXDQ, x) }

func (s step) double(x float64) value { return s.splat(8, math.Float64bits(x)) }

// toFloat64 on AVX2 makes each half of x the mantissa of a float. Only their sum rounds.
func (s step) toFloat64(from ir.Type, x value) value {
	if s.target.evex {
		return s.read(bySign(from, s.VCVTQQ2PD, s.VCVTUQQ2PD), x)
	}
	const upperHalves = 0b1010_1010
	bias := 0x1p84
	if from.Kind == ir.Int {
		bias += 0x1p63 // flips the sign bit of the upper half
	}
	low := s.do(with(upperHalves, arity4(s.VPBLENDD)), x, s.double(0x1p52))
	high := s.xor(s.do(with(32, s.VPSRLQ), x), s.double(bias))
	return s.do(s.VADDPD, s.do(s.VSUBPD, high, s.double(bias+0x1p52)), low)
}

// toInt64 on AVX2 shifts the mantissa both ways: a negative count gives 0. Out of range it gives the least int64, like the instruction.
func (s step) toInt64(x value) value {
	if s.target.evex {
		return s.read(s.VCVTTPD2QQ, x)
	}
	const mantissaBits, exponentOfOne = 52, 1023
	exponent := s.and(s.do(with(mantissaBits, s.VPSRLQ), x), s.splat(8, 0x7ff))
	mantissa := s.or(s.and(x, s.splat(8, 1<<mantissaBits-1)), s.splat(8, 1<<mantissaBits))
	unshifted := s.splat(8, exponentOfOne+mantissaBits)
	up, down := s.do(s.VPSUBQ, exponent, unshifted), s.do(s.VPSUBQ, unshifted, exponent)
	magnitude := s.or(s.do(s.VPSLLVQ, mantissa, up), s.do(s.VPSRLVQ, mantissa, down))
	negative := s.less(int64Lane, x, s.splat(8, 0))
	signed := s.do(s.VPSUBQ, s.xor(magnitude, negative), negative)
	return s.choose(s.less(int64Lane, exponent, s.splat(8, exponentOfOne+63)), signed, s.splat(8, 1<<63))
}

// toUint64 is the sequence of Go's compiler.
func (s step) toUint64(x value) value {
	limit := s.double(0x1p63)
	small, large := s.toInt64(x), s.or(s.toInt64(s.do(s.VSUBPD, x, limit)), s.splat(8, 1<<63))
	if s.target.evex {
		return s.do(s.VPBLENDMQ, s.toMask(with(less, s.VCMPPD), x, limit), large, small)
	}
	return s.choose(s.float(ir.Less, 8, x, limit), small, large)
}

// extend applies an instruction that reads half a register.
func (s step) extend(f instruction, x value) value {
	return s.program.Op(func(out vector.Reg, in []vector.Reg) { f(register(in[0], s.bytes/2), s.register(out)) }, x)
}

// shrink applies an instruction that writes half a register.
func (s step) shrink(f instruction, x value) value {
	return s.program.Op(func(out vector.Reg, in []vector.Reg) { f(s.register(in[0]), register(out, s.bytes/2)) }, x)
}
