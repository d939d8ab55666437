package lower

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/allfold/allfold/gen/internal/ir"
)

// A state is what is known at one point of the function.
type state struct {
	variables map[types.Object]value
	result    value    // nil until some lanes have returned
	returned  *ir.Node // the mask of those lanes
	over      bool     // all have
}

func (l *lowerer) statements(s *state, list []ast.Stmt) {
	for _, statement := range list {
		if !s.over {
			l.statement(s, statement)
		}
	}
}

func (l *lowerer) statement(s *state, statement ast.Stmt) {
	switch n := statement.(type) {
	case nil, *ast.EmptyStmt:
	case *ast.BlockStmt:
		l.statements(s, n.List)
	case *ast.ReturnStmt:
		v := s.variables[l.named]
		if len(n.Results) > 0 {
			v = l.expression(s, n.Results[0])
		}
		s.result, s.returned, s.over = l.choose(s.returned, s.result, v), l.truth(true), true
	case *ast.IfStmt:
		l.statement(s, n.Init)
		condition := l.expression(s, n.Cond)[0]
		yes := *s
		yes.variables = maps.Clone(s.variables)
		l.statement(&yes, n.Body)
		l.statement(s, n.Else)
		l.merge(s, condition, &yes)
	case *ast.AssignStmt:
		if n.Tok == token.ASSIGN || n.Tok == token.DEFINE {
			l.assignAll(s, n.Lhs, n.Rhs)
		} else {
			l.assign(s, n.Lhs[0], l.binary(s, n, n.Tok-token.ADD_ASSIGN+token.ADD, n.Lhs[0], n.Rhs[0]))
		}
	case *ast.IncDecStmt:
		x := l.expression(s, n.X)[0]
		one := l.Const(x.Type, 1)
		if x.Type.Kind == ir.Float {
			one = l.Float(x.Type, 1)
		}
		l.assign(s, n.X, value{l.Binary(map[token.Token]ir.Code{token.INC: ir.Add, token.DEC: ir.Sub}[n.Tok], x, one)})
	case *ast.DeclStmt:
		l.declare(s, n.Decl.(*ast.GenDecl))
	case *ast.ForStmt, *ast.RangeStmt:
		fail(n, "a for loop is not supported")
	case *ast.SwitchStmt, *ast.TypeSwitchStmt:
		fail(n, "a switch is not supported; write it with if and else")
	case *ast.ExprStmt:
		fail(n, "the statement %s is not supported", types.ExprString(n.X))
	default:
		fail(n, "this statement is not supported: only declarations, assignments, if and return are")
	}
}

func (l *lowerer) truth(holds bool) *ir.Node {
	if holds {
		return l.Const(l.lane.As(ir.Mask), l.lane.Ones())
	}
	return l.Const(l.lane.As(ir.Mask), 0)
}

// choose selects field by field. A nil value is one that no lane will use.
func (l *lowerer) choose(mask *ir.Node, yes, no value) value {
	if yes == nil || no == nil {
		return slices.Concat(yes, no)
	}
	chosen := make(value, len(yes))
	for f := range chosen {
		chosen[f] = l.Select(mask, yes[f], no[f])
	}
	return chosen
}

// merge turns s, the state after an else, into that after the whole if.
func (l *lowerer) merge(s *state, condition *ir.Node, yes *state) {
	for variable, no := range s.variables {
		switch then, inScope := yes.variables[variable]; {
		case !inScope || yes.over:
		case s.over:
			s.variables[variable] = then
		default:
			s.variables[variable] = l.choose(condition, then, no)
		}
	}
	if s.result = l.choose(condition, yes.result, s.result); s.result == nil {
		return
	}
	switch {
	case yes.over && s.returned == nil:
		s.returned = condition
	case yes.over:
		s.returned = l.Binary(ir.Or, condition, s.returned)
	default:
		s.returned = l.Select(condition, cmp.Or(yes.returned, l.truth(false)), cmp.Or(s.returned, l.truth(false)))
	}
	s.over = s.over && yes.over
}

func (l *lowerer) declare(s *state, decl *ast.GenDecl) {
	if decl.Tok != token.VAR { // constants and types need no code
		return
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		var names []ast.Expr
		for _, name := range spec.Names {
			names = append(names, name)
			l.assign(s, name, l.zero(name, l.info.TypeOf(name)))
		}
		if spec.Values != nil {
			l.assignAll(s, names, spec.Values)
		}
	}
}

// assignAll evaluates every right side before it assigns any.
func (l *lowerer) assignAll(s *state, targets, sources []ast.Expr) {
	var values []value
	for _, source := range sources {
		values = append(values, l.expression(s, source))
	}
	for i, target := range targets {
		l.assign(s, target, values[i])
	}
}

func (l *lowerer) assign(s *state, target ast.Expr, v value) {
	name, isName := ast.Unparen(target).(*ast.Ident)
	switch {
	case !isName:
		whole, field := l.part(ast.Unparen(target))
		updated := slices.Clone(l.expression(s, whole))
		updated[field] = v[0]
		l.assign(s, whole, updated)
	case name.Name == "_":
	case l.info.Defs[name] == nil && s.variables[l.info.Uses[name]] == nil:
		fail(name, "the package-level variable %s is not supported", name.Name)
	default:
		s.variables[l.info.ObjectOf(name)] = v
	}
}
