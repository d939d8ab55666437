package lower

import (
	"math"

	"github.com/allfold/allfold/gen/internal/ir"
)

// convert is Go's conversion between numbers.
func (a *arithmetic) convert(x *ir.Node, to ir.Type) *ir.Node {
	if x.Type == to {
		return x
	}
	if x.Code == ir.Const {
		if c := a.convertConst(x, to); c != nil {
			return c
		}
	}
	if narrow := a.exact[x]; narrow != nil {
		return a.convert(narrow, to)
	}
	if narrow := a.rounded[x]; narrow != nil && to == float32Lane {
		return narrow
	}
	converted := a.Convert(x, to)
	if x.Type == float32Lane && to == float64Lane {
		a.exact[converted] = x
	}
	return converted
}

// convertConst returns nil for a float that may be out of an integer's range: that is the back ends' to define.
func (a *arithmetic) convertConst(c *ir.Node, to ir.Type) *ir.Node {
	switch c.Type.Kind {
	case ir.Int:
		return convertInteger(a, c.Type.Signed(c.Imm), to)
	case ir.Uint:
		return convertInteger(a, c.Imm, to)
	}
	switch x := floatOf(c); {
	case to.Kind == ir.Float:
		return a.Float(to, x)
	case math.Abs(x) < float64(to.SignBit()) && (x >= 0 || to.Kind == ir.Int):
		return a.Const(to, uint64(int64(x)))
	}
	return nil
}

func convertInteger[T int64 | uint64](a *arithmetic, x T, to ir.Type) *ir.Node {
	switch to {
	case float32Lane:
		return a.Float(to, float64(float32(x)))
	case float64Lane:
		return a.Float(to, float64(x))
	}
	return a.Const(to, uint64(x))
}

// narrowed returns the float32s that some float64s equal, or nil unless each has one.
func (a *arithmetic) narrowed(xs ...*ir.Node) (narrow value) {
	for _, x := range xs {
		switch {
		case a.exact[x] != nil:
			narrow = append(narrow, a.exact[x])
		case x.Code == ir.Const && x.Type == float64Lane && float64(float32(floatOf(x))) == floatOf(x):
			narrow = append(narrow, a.Float(float32Lane, floatOf(x)))
		default:
			return nil
		}
	}
	return narrow
}

// bitcast reads x's bits as another kind.
func (a *arithmetic) bitcast(x *ir.Node, kind ir.Kind) *ir.Node {
	if x.Code == ir.Const {
		return a.Const(x.Type.As(kind), x.Imm)
	}
	return a.Bitcast(x, kind)
}
