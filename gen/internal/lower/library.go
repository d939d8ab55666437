package lower

import (
	"math"

	"github.com/allfold/allfold/gen/internal/ir"
)

// library computes the functions of other packages that an op may call, from the
// scalars of their receivers and arguments. It returns nil for any other.
func (a *arithmetic) library(name string, v value) *ir.Node {
	switch name {
	case "math.Abs":
		result := a.inFloat32(v, func(v value) *ir.Node { return a.Abs(v[0]) })
		if narrow := a.rounded[v[0]]; narrow != nil {
			a.rounded[result] = a.Abs(narrow)
		}
		return result
	case "math.Sqrt":
		result := a.Sqrt(v[0])
		if narrow := a.narrowed(v...); narrow != nil {
			a.rounded[result] = a.Sqrt(narrow[0])
		}
		return result
	case "math.Min":
		return a.inFloat32(v, func(v value) *ir.Node { return a.MathExtreme(ir.Min, v[0], v[1]) })
	case "math.Max":
		return a.inFloat32(v, func(v value) *ir.Node { return a.MathExtreme(ir.Max, v[0], v[1]) })
	case "math.Copysign":
		return a.inFloat32(v, func(v value) *ir.Node { return a.Copysign(v[0], v[1]) })
	case "math.IsNaN":
		return a.not(a.compare(ir.Equal, v[0], v[0]))
	case "math.IsInf":
		x, sign, zero := v[0], v[1], a.Const(int64Lane, 0)
		if isConst(sign, 0) {
			return a.compare(ir.Equal, a.library("math.Abs", v[:1]), a.infinity(1))
		}
		positive := a.binary(ir.And, a.compare(ir.LessOrEqual, zero, sign), a.compare(ir.Equal, x, a.infinity(1)))
		negative := a.binary(ir.And, a.compare(ir.LessOrEqual, sign, zero), a.compare(ir.Equal, x, a.infinity(-1)))
		return a.binary(ir.Or, positive, negative)
	case "math.Inf":
		return a.choose(a.compare(ir.Less, v[0], a.Const(int64Lane, 0)), a.infinity(-1), a.infinity(1))
	case "math.NaN":
		return a.Float(float64Lane, math.NaN())
	case "math.Signbit":
		if narrow := a.narrowed(v...); narrow != nil {
			v = narrow
		}
		bits := a.bitcast(v[0], ir.Int)
		return a.compare(ir.Less, bits, a.Const(bits.Type, 0))
	case "math.Float32bits", "math.Float64bits":
		return a.bitcast(v[0], ir.Uint)
	case "math.Float32frombits", "math.Float64frombits":
		return a.bitcast(v[0], ir.Float)
	case kernelsPath + ".NewFloat16":
		return a.ToFloat16(v[0])
	case kernelsPath + ".NewBFloat16":
		return a.ToBFloat16(v[0])
	case "(" + kernelsPath + ".Float16).Float32":
		return a.FromFloat16(v[0])
	case "(" + kernelsPath + ".BFloat16).Float32":
		return a.FromBFloat16(v[0])
	case kernelsPath + ".Float16FromBits", kernelsPath + ".BFloat16FromBits", "(" + kernelsPath + ".Float16).Bits", "(" + kernelsPath + ".BFloat16).Bits":
		return v[0]
	}
	return nil
}

func (a *arithmetic) infinity(sign int) *ir.Node { return a.Float(float64Lane, math.Inf(sign)) }

// inFloat32 applies a function of float64s that never rounds, in float32 if the arguments allow.
func (a *arithmetic) inFloat32(v value, f func(value) *ir.Node) *ir.Node {
	if narrow := a.narrowed(v...); narrow != nil {
		return a.convert(f(narrow), float64Lane)
	}
	return f(v)
}
