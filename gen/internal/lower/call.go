package lower

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/allfold/allfold/gen/internal/ir"
)

var (
	float32Lane = ir.Type{Kind: ir.Float, Size: 4}
	float64Lane = ir.Type{Kind: ir.Float, Size: 8}
)

// callee returns "min", "math.Abs" and so on, or "conversion".
func (l *lowerer) callee(n *ast.CallExpr) string {
	if l.info.Types[n.Fun].IsType() {
		return "conversion"
	}
	switch f := typeutil.Callee(l.info, n).(type) {
	case *types.Builtin:
		return f.Name()
	case *types.Func:
		return f.FullName()
	}
	return ""
}

func (l *lowerer) call(s *state, n *ast.CallExpr) value {
	switch name := l.callee(n); name {
	case "conversion":
		return l.conversion(s, n)
	case "math.Abs":
		return value{l.Abs(l.expression(s, n.Args[0])[0])}
	case "math.Sqrt":
		return value{l.Sqrt(l.expression(s, n.Args[0])[0])}
	case "min", "max":
		x := l.expression(s, n.Args[0])[0]
		for _, arg := range n.Args[1:] {
			x = l.Binary(map[string]ir.Code{"min": ir.Min, "max": ir.Max}[name], x, l.expression(s, arg)[0])
		}
		return value{x}
	}
	fail(n, "the call of %s is not supported: only min, max, math.Abs and math.Sqrt are", types.ExprString(n.Fun))
	return nil
}

func (l *lowerer) conversion(s *state, n *ast.CallExpr) value {
	to := l.lanes(n, l.info.TypeOf(n))[0]
	if from, _ := number(l.info.TypeOf(n.Args[0])); from == float64Lane && to == float32Lane {
		x, _ := l.widened(s, n.Args[0])
		return value{x}
	}
	v := l.expression(s, n.Args[0])
	switch from := v[0].Type; {
	case from == to:
		return v
	case from.Kind == ir.Float || to.Kind == ir.Float:
		fail(n, "the conversion from %v to %v is not supported", from, to)
	}
	return value{l.Bitcast(v[0], to.Kind)}
}

// widened lowers the float64 expression inside float32(math.Sqrt(float64(x))) and
// its kin, which can be computed in float32 as long as it rounds only once.
func (l *lowerer) widened(s *state, e ast.Expr) (x *ir.Node, rounded bool) {
	if n, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		switch l.callee(n) {
		case "conversion":
			if from, _ := number(l.info.TypeOf(n.Args[0])); from == float32Lane {
				return l.expression(s, n.Args[0])[0], false
			}
		case "math.Abs":
			x, rounded = l.widened(s, n.Args[0])
			return l.Abs(x), rounded
		case "math.Sqrt":
			if x, rounded = l.widened(s, n.Args[0]); !rounded {
				return l.Sqrt(x), true
			}
		}
	}
	fail(e, "the float64 expression %s is not supported in an op on float32: only math.Abs and one math.Sqrt of float64(x) are", types.ExprString(e))
	return nil, false
}
