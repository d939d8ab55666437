// Package lower turns a Go function of two elements into an op. It runs the
// function symbolically. Calls are inlined, and what is constant is computed,
// which unrolls loops. Where control depends on the operands both ways are
// taken, and selects merge them.
package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/allfold/allfold/gen/internal/ir"
)

const (
	// maxOperations bounds an op's graph, and so its assembly.
	maxOperations = 4096
	// maxSteps bounds the work of unrolling, which need not add to the graph.
	maxSteps = 250_000
)

// An Error is a construct that cannot become vector code.
type Error struct {
	Pos  token.Pos
	Text string
}

func (e *Error) Error() string { return e.Text }

// A Package is type-checked source.
type Package struct {
	Types  *types.Package
	Files  []*ast.File
	Info   *types.Info
	Errors []types.Error // they count only inside the functions that an op runs
}

// A Result is a lowered function.
type Result struct {
	Op ir.Op
	// UsesWords says that the function computes with int, uint or uintptr, which the op takes for 64 bits.
	UsesWords bool
}

type lowerer struct {
	arithmetic
	pkg       Package
	info      *types.Info
	functions map[*types.Func]*ast.FuncDecl
	typeArgs  map[*types.TypeParam]types.Type // without recursion, each has one at a time
	addresses map[types.Object]int            // likewise
	allocated int                             // scalars of memory

	now     *state   // nil where no lane gets
	frames  []*frame // the open calls
	targets []*target
	waiting int // states that have jumped, and not yet arrived

	steps     int
	usesWords bool
}

// fail abandons the function. Function recovers.
func fail(at ast.Node, format string, args ...any) {
	panic(&Error{at.Pos(), fmt.Sprintf(format, args...)})
}

// spend counts work before it is done.
func (l *lowerer) spend(at ast.Node, steps int) {
	if l.steps += steps; l.steps <= maxSteps {
		return
	}
	for _, t := range slices.Backward(l.targets) {
		if t.dependsOnData {
			fail(t.statement, "a loop without a constant bound is not supported")
		}
	}
	if i := slices.IndexFunc(l.targets, func(t *target) bool { return t.isLoop }); i >= 0 {
		at = l.targets[i].statement
	} else if len(l.frames) > 1 {
		at = l.frames[1].call
	}
	fail(at, "the op is too large: unrolling it takes more than %d steps", maxSteps)
}

// Function lowers a function of pkg. qualify names packages in the op's Go types.
func Function(pkg Package, decl *ast.FuncDecl, qualify types.Qualifier) (result Result, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			err = r
		default:
			panic(r)
		}
	}()
	l := &lowerer{
		arithmetic: arithmetic{exact: map[*ir.Node]*ir.Node{}, rounded: map[*ir.Node]*ir.Node{}},
		pkg:        pkg, info: pkg.Info, functions: declarations(pkg), now: &state{path: &path{}},
		typeArgs: map[*types.TypeParam]types.Type{}, addresses: map[types.Object]int{},
	}
	l.checkTypes(decl)
	fn, isDefined := l.info.Defs[decl.Name].(*types.Func)
	if !isDefined || decl.Name.Name == "_" || decl.Recv != nil || decl.Type.TypeParams != nil || decl.Body == nil {
		fail(decl.Name, "a method, a generic function or a function without a name or a body is not supported as an op")
	}
	params, results := fn.Signature().Params(), fn.Signature().Results()
	if params.Len() != 2 || results.Len() != 1 || !types.Identical(params.At(0).Type(), params.At(1).Type()) || !types.Identical(params.At(0).Type(), results.At(0).Type()) {
		fail(decl.Name, "the signature %s is not supported: want func(left, right T) T", l.describe(fn.Type()))
	}
	e, operands := l.element(decl.Type.Params.List[0].Type, params.At(0).Type(), qualify)
	op := ir.Op{In: e, Out: e, Results: l.stored(l.inline(decl, fn, operands))}
	if size := len(op.Nodes()); size > maxOperations {
		fail(decl.Name, "the op is too large: it unrolls to %d operations, and the limit is %d", size, maxOperations)
	}
	return Result{op, l.usesWords}, nil
}

func declarations(pkg Package) map[*types.Func]*ast.FuncDecl {
	functions := map[*types.Func]*ast.FuncDecl{}
	for _, file := range pkg.Files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil {
				if fn, ok := pkg.Info.Defs[decl.Name].(*types.Func); ok {
					functions[fn] = decl
				}
			}
		}
	}
	return functions
}

func (l *lowerer) checkTypes(decl *ast.FuncDecl) {
	for _, e := range l.pkg.Errors {
		if decl.Pos() <= e.Pos && e.Pos < decl.End() {
			panic(&Error{e.Pos, e.Msg})
		}
	}
}
