// Package lower turns a Go function of two elements into an op. It runs the
// function symbolically: both arms of an if are computed, and selects merge them.
package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/allfold/allfold/gen/internal/ir"
)

// An Error is a construct that cannot become vector code.
type Error struct {
	Pos  token.Pos
	Text string
}

func (e *Error) Error() string { return e.Text }

// A value is the lanes of a scalar, or of the fields of a struct or array.
type value []*ir.Node

type lowerer struct {
	ir.Builder
	info    *types.Info
	qualify types.Qualifier
	lane    ir.Type    // of the element's fields
	named   *types.Var // the result, if it has a name
}

// fail abandons the function. Function recovers.
func fail(at ast.Node, format string, args ...any) {
	panic(&Error{at.Pos(), fmt.Sprintf(format, args...)})
}

// Function lowers a declaration that has type-checked. qualify names other packages in the op's Go types.
func Function(decl *ast.FuncDecl, info *types.Info, qualify types.Qualifier) (op ir.Op, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			err = r
		default:
			panic(r)
		}
	}()
	fn := info.Defs[decl.Name].(*types.Func)
	signature := fn.Signature()
	params, results := signature.Params(), signature.Results()
	switch {
	case decl.Recv != nil || decl.Type.TypeParams != nil || decl.Body == nil:
		fail(decl.Name, "a method, a generic function or a function without a body is not supported")
	case params.Len() != 2 || results.Len() != 1 || !types.Identical(params.At(0).Type(), params.At(1).Type()) || !types.Identical(params.At(0).Type(), results.At(0).Type()):
		fail(decl.Name, "the signature %s is not supported: want func(left, right T) T", types.TypeString(signature, qualify))
	}
	l := &lowerer{info: info, qualify: qualify, named: results.At(0)}
	element := l.element(decl.Type.Params.List[0].Type, params.At(0).Type(), fn.Pkg())
	s := &state{variables: map[types.Object]value{
		params.At(0): l.Inputs(ir.Left, element), params.At(1): l.Inputs(ir.Right, element), l.named: l.zero(decl, l.named.Type()),
	}}
	l.statements(s, decl.Body.List)
	return ir.Op{In: element, Out: element, Results: s.result}, nil
}
