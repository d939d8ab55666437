package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/allfold/allfold/gen/internal/ir"
)

func (l *lowerer) expression(s *state, e ast.Expr) value {
	if known := l.info.Types[e]; known.Value != nil {
		return value{l.constant(l.lanes(e, known.Type)[0], known.Value)}
	}
	switch n := e.(type) {
	case *ast.ParenExpr:
		return l.expression(s, n.X)
	case *ast.Ident:
		if s.variables[l.info.Uses[n]] == nil {
			fail(n, "the package-level name %s is not supported, unless it is a constant", n.Name)
		}
		return s.variables[l.info.Uses[n]]
	case *ast.CompositeLit:
		return l.literal(s, n)
	case *ast.BinaryExpr:
		return l.binary(s, n, n.Op, n.X, n.Y)
	case *ast.CallExpr:
		return l.call(s, n)
	case *ast.UnaryExpr:
		switch n.Op {
		case token.ADD:
			return l.expression(s, n.X)
		case token.SUB:
			return value{l.Neg(l.expression(s, n.X)[0])}
		case token.NOT, token.XOR:
			return value{l.Not(l.expression(s, n.X)[0])}
		}
	}
	whole, field := l.part(e)
	return value{l.expression(s, whole)[field]}
}

// part takes apart x.Field or x[constant]. Any other expression has no place here.
func (l *lowerer) part(e ast.Expr) (whole ast.Expr, field int) {
	switch n := e.(type) {
	case *ast.SelectorExpr:
		if selection := l.info.Selections[n]; selection != nil && selection.Kind() == types.FieldVal && len(selection.Index()) == 1 {
			return n.X, selection.Index()[0]
		}
	case *ast.IndexExpr:
		if l.info.Types[n.Index].Value == nil {
			fail(n.Index, "the index %s is not supported: it must be a constant", types.ExprString(n.Index))
		}
		return n.X, int(l.integer(n.Index))
	}
	fail(e, "the expression %s is not supported", types.ExprString(e))
	return nil, 0
}

func bitsOf(v constant.Value) uint64 {
	if signed, exact := constant.Int64Val(constant.ToInt(v)); exact {
		return uint64(signed)
	}
	unsigned, _ := constant.Uint64Val(constant.ToInt(v))
	return unsigned
}

func (l *lowerer) integer(e ast.Expr) uint64 { return bitsOf(l.info.Types[e].Value) }

func (l *lowerer) constant(t ir.Type, v constant.Value) *ir.Node {
	switch t.Kind {
	case ir.Mask:
		return l.truth(constant.BoolVal(v))
	case ir.Float:
		x, _ := constant.Float64Val(constant.ToFloat(v)) // the type checker has rounded it to t
		return l.Float(t, x)
	}
	return l.Const(t, bitsOf(v))
}

func (l *lowerer) literal(s *state, n *ast.CompositeLit) value {
	v, field := l.zero(n, l.info.TypeOf(n)), 0
	for _, item := range n.Elts {
		if pair, keyed := item.(*ast.KeyValueExpr); keyed {
			if item = pair.Value; l.info.Types[pair.Key].Value != nil {
				field = int(l.integer(pair.Key))
			} else {
				_, selectors := fieldsOf(l.info.TypeOf(n))
				field = slices.Index(selectors, "."+types.ExprString(pair.Key))
			}
		}
		v[field] = l.expression(s, item)[0]
		field++
	}
	return v
}

var plainOperators = map[token.Token]ir.Code{
	token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.QUO: ir.Div,
	token.AND: ir.And, token.OR: ir.Or, token.XOR: ir.Xor, token.LAND: ir.And, token.LOR: ir.Or,
}

func (l *lowerer) binary(s *state, at ast.Node, operator token.Token, left, right ast.Expr) value {
	xs, isConstant := l.expression(s, left), l.info.Types[right].Value != nil
	x := xs[0]
	switch {
	case operator == token.SHL || operator == token.SHR:
		if !isConstant {
			fail(right, "the shift count %s is not supported: it must be a constant", types.ExprString(right))
		}
		return value{l.Shift(map[token.Token]ir.Code{token.SHL: ir.ShiftLeft, token.SHR: ir.ShiftRight}[operator], x, l.integer(right))}
	case (operator == token.QUO || operator == token.REM) && x.Type.Kind != ir.Float:
		if !isConstant {
			fail(at, "integer division by %s is not supported: the divisor must be a constant", types.ExprString(right))
		}
		divisor := l.integer(right) & x.Type.Ones()
		if operator == token.QUO {
			return value{l.DivideBy(x, divisor)}
		}
		return value{l.Binary(ir.Sub, x, l.WithConst(ir.Mul, l.DivideBy(x, divisor), divisor))}
	}
	ys := l.expression(s, right)
	switch y := ys[0]; operator {
	case token.AND_NOT:
		return value{l.Binary(ir.And, x, l.Not(y))}
	case token.EQL:
		return value{l.equal(xs, ys)}
	case token.NEQ:
		return value{l.Not(l.equal(xs, ys))}
	case token.LSS:
		return value{l.Compare(ir.Less, x, y)}
	case token.LEQ:
		return value{l.Compare(ir.LessOrEqual, x, y)}
	case token.GTR:
		return value{l.Compare(ir.Less, y, x)}
	case token.GEQ:
		return value{l.Compare(ir.LessOrEqual, y, x)}
	default:
		return value{l.Binary(plainOperators[operator], x, y)}
	}
}

func (l *lowerer) equal(x, y value) *ir.Node {
	all := l.Compare(ir.Equal, x[0], y[0])
	for f := 1; f < len(x); f++ {
		all = l.Binary(ir.And, all, l.Compare(ir.Equal, x[f], y[f]))
	}
	return all
}
