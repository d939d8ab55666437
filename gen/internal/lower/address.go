package lower

import (
	"go/ast"
	"go/types"

	"github.com/allfold/allfold/gen/internal/ir"
)

// address returns where e's scalars lie. What is not a variable, or part of one, is put in a temporary.
func (l *lowerer) address(e ast.Expr) int {
	l.spend(e, 1)
	switch n := e.(type) {
	case *ast.ParenExpr:
		return l.address(n.X)
	case *ast.StarExpr:
		return l.follow(n, l.scalar(n.X))
	case *ast.Ident:
		if l.info.Types[n].Value != nil {
			break
		}
		address, isLocal := l.addresses[l.info.Uses[n]]
		if !isLocal {
			fail(n, "the package-level name %s is not supported, unless it is a constant", n.Name)
		}
		return address
	case *ast.SelectorExpr:
		selection := l.info.Selections[n]
		if l.info.Types[n].Value != nil {
			break
		} else if selection == nil || selection.Kind() != types.FieldVal {
			fail(n, "the expression %s is not supported", types.ExprString(n))
		}
		address, _ := l.descend(n.X, selection.Index())
		return address
	case *ast.IndexExpr:
		array, ok := l.pointee(l.typeOf(n.X)).Underlying().(*types.Array)
		if !ok {
			fail(n, "indexing %s is not supported: want an array", l.describe(l.typeOf(n.X)))
		}
		first, i := l.base(n.X), l.known(n.Index, l.scalar(n.Index), "the index")
		if clamped(i) < 0 || int64(clamped(i)) >= array.Len() {
			fail(n.Index, "the index %s is %d, which is out of range", types.ExprString(n.Index), clamped(i))
		}
		return first + clamped(i)*l.count(n, array.Elem())
	}
	return l.declare(l.expression(e))
}

// base returns the address of e, or of what it points to.
func (l *lowerer) base(e ast.Expr) int {
	if l.isPointer(l.typeOf(e)) {
		return l.follow(e, l.scalar(e))
	}
	return l.address(e)
}

// descend selects a field of a field and so on, through pointers. The type that it returns is the last field's own.
func (l *lowerer) descend(e ast.Expr, fields []int) (address int, t types.Type) {
	address, t = l.address(e), l.typeOf(e)
	for _, field := range fields {
		if l.isPointer(t) {
			address = l.follow(e, l.load(address, 1)[0])
		}
		s := l.pointee(t).Underlying().(*types.Struct)
		address, t = address+l.fieldOffset(e, s, field), s.Field(field).Type()
	}
	return address, t
}

func (l *lowerer) pointer(address int) *ir.Node { return l.Const(pointerLane, uint64(address)) }

func (l *lowerer) follow(at ast.Node, pointer *ir.Node) (address int) {
	switch {
	case pointer.Code != ir.Const:
		fail(at, "a pointer whose target depends on the operands is not supported")
	case pointer.Imm == 0:
		fail(at, "the pointer is nil")
	}
	return int(pointer.Imm)
}

// known returns x, which is the value of e, if that is the same in every lane.
func (l *lowerer) known(e ast.Expr, x *ir.Node, role string) *ir.Node {
	if x.Code != ir.Const {
		fail(e, "%s %s is not supported: it must be a constant once loops are unrolled", role, types.ExprString(e))
	}
	return x
}
