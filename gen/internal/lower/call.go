package lower

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/allfold/allfold/gen/internal/ir"
)

// A frame is an open call.
type frame struct {
	fn          *types.Func
	call        ast.Node
	results     int // their address
	resultTypes []types.Type
	returns     []*state
}

func (l *lowerer) call(n *ast.CallExpr) value {
	if l.info.Types[n.Fun].IsType() {
		to, v := l.zero(n, l.typeOf(n)), l.expression(n.Args[0])
		if _, ok := number(l.typeOf(n)); ok {
			return value{l.convert(v[0], to[0].Type)}
		}
		return v
	}
	switch callee := typeutil.Callee(l.info, n).(type) {
	case *types.Builtin:
		return l.builtin(n, callee.Name())
	case *types.Func:
		return l.callFunction(n, callee)
	}
	fail(n, "the call of %s is not supported: it is a function value", types.ExprString(n.Fun))
	return nil
}

func (l *lowerer) builtin(n *ast.CallExpr, name string) value {
	switch name {
	case "min", "max":
		code := ir.Min
		if name == "max" {
			code = ir.Max
		}
		v := l.arguments(n)
		for _, y := range v[1:] {
			v[0] = l.binary(code, v[0], y)
		}
		return v[:1]
	case "len", "cap":
		if array, ok := l.pointee(l.typeOf(n.Args[0])).Underlying().(*types.Array); ok {
			l.expression(n.Args[0])
			return value{l.Const(int64Lane, uint64(array.Len()))}
		}
	case "new":
		if l.info.Types[n.Args[0]].IsType() {
			return value{l.pointer(l.declare(l.zero(n, l.typeOf(n.Args[0]))))}
		}
		return value{l.pointer(l.declare(l.expression(n.Args[0])))}
	}
	fail(n, "the call of %s is not supported", name)
	return nil
}

func (l *lowerer) arguments(n *ast.CallExpr) (v value) {
	for _, arg := range n.Args {
		v = append(v, l.expression(arg)...)
	}
	return v
}

func (l *lowerer) callFunction(n *ast.CallExpr, fn *types.Func) value {
	var receiver value
	var params *types.TypeParamList
	var args *types.TypeList
	if selector, ok := ast.Unparen(n.Fun).(*ast.SelectorExpr); ok && l.info.Selections[selector] != nil {
		if l.info.Selections[selector].Kind() != types.MethodVal {
			fail(n, "the method expression %s is not supported: call the method on a value", types.ExprString(selector))
		}
		fn, receiver = l.method(selector)
		if named, ok := l.pointee(fn.Signature().Recv().Type()).(*types.Named); ok {
			params, args = fn.Origin().Signature().RecvTypeParams(), named.TypeArgs()
		}
	} else {
		params, args = fn.Signature().TypeParams(), l.info.Instances[calleeName(n.Fun)].TypeArgs
	}
	fn = fn.Origin()
	if path := fn.Pkg().Path(); path == "math" || path == kernelsPath {
		if x := l.library(fn.FullName(), append(receiver, l.arguments(n)...)); x != nil {
			return value{x}
		}
	}
	switch {
	case l.functions[fn] == nil:
		fail(n, "the call of %s is not supported: only Go functions of this package, and a few of math and kernels, are", types.ExprString(n.Fun))
	case fn.Signature().Variadic():
		fail(n, "the call of %s is not supported: it is variadic", types.ExprString(n.Fun))
	case slices.ContainsFunc(l.frames, func(f *frame) bool { return f.fn == fn }):
		fail(n, "the recursive call of %s is not supported", types.ExprString(n.Fun))
	}
	v := append(receiver, l.arguments(n)...)
	for i := range params.Len() {
		l.typeArgs[params.At(i)] = l.resolve(args.At(i))
	}
	return l.inline(n, fn, v)
}

// calleeName returns the f of f, p.f and f[T].
func calleeName(e ast.Expr) *ast.Ident {
	switch n := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		return calleeName(n.X)
	case *ast.IndexListExpr:
		return calleeName(n.X)
	case *ast.SelectorExpr:
		return n.Sel
	}
	return ast.Unparen(e).(*ast.Ident)
}

// method finds the method that x.M names, also where x's type is a parameter, and evaluates its receiver.
func (l *lowerer) method(selector *ast.SelectorExpr) (fn *types.Func, receiver value) {
	found, index, _ := types.LookupFieldOrMethod(l.typeOf(selector.X), true, l.pkg.Types, selector.Sel.Name)
	fn, ok := found.(*types.Func)
	if !ok || types.IsInterface(fn.Signature().Recv().Type()) {
		fail(selector, "the call of %s is not supported: it is a method of an interface", types.ExprString(selector))
	}
	address, t := l.descend(selector.X, index[:len(index)-1])
	switch wantsPointer := l.isPointer(fn.Signature().Recv().Type()); {
	case wantsPointer && !l.isPointer(t):
		return fn, value{l.pointer(address)}
	case !wantsPointer && l.isPointer(t):
		address, t = l.follow(selector, l.load(address, 1)[0]), l.pointee(t)
	}
	return fn, l.load(address, l.count(selector, t))
}

// inline runs fn on the scalars of its receiver and arguments, and returns those of its results.
func (l *lowerer) inline(call ast.Node, fn *types.Func, args value) (results value) {
	decl, signature := l.functions[fn], fn.Signature()
	l.checkTypes(decl)
	params := slices.Collect(signature.Params().Variables())
	if signature.Recv() != nil {
		params = slices.Insert(params, 0, signature.Recv())
	}
	for _, param := range params {
		count := l.count(call, param.Type())
		l.addresses[param], args = l.declare(args[:count]), args[count:]
	}
	f := &frame{fn: fn, call: call, results: l.declare(nil)}
	for result := range signature.Results().Variables() {
		l.addresses[result] = l.declare(l.zero(call, result.Type()))
		f.resultTypes = append(f.resultTypes, result.Type())
	}
	count := l.allocated + 1 - f.results
	l.frames = append(l.frames, f)
	l.region(func() {
		l.statements(decl.Body.List)
		l.arrive(call, &f.returns)
	})
	l.frames = l.frames[:len(l.frames)-1]
	return l.load(f.results, count)
}
