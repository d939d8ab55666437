package main

import (
	"errors"
	"fmt"
	"go/types"
	"strings"

	"github.com/allfold/allfold/gen/internal/emit"
	"github.com/allfold/allfold/gen/internal/lower"
	"github.com/allfold/allfold/gen/internal/portable"
)

const (
	tool   = "opgen"
	module = "github.com/allfold/allfold"
)

// generate writes nothing unless every op of the package compiles.
func generate(dir string) error {
	s, err := load(dir)
	if err != nil {
		return err
	}
	marks, out := s.marks(), emit.NewPackage(tool, s.Name)
	if len(marks)+len(s.problems)+len(s.previous) == 0 {
		return fmt.Errorf("opgen: no function in %s has an //allfold:op directive", s.dir)
	}
	for _, m := range marks {
		if err := s.compile(m, out); err != nil {
			return err
		}
	}
	if err := errors.Join(s.problems...); err != nil {
		return err
	}
	return out.Write(dir)
}

// compile adds an op's files to out, or its problems to s.
func (s *source) compile(m mark, out *emit.Package) error {
	for _, e := range s.TypeErrors {
		if m.decl.Pos() <= e.Pos && e.Pos < m.decl.End() {
			s.problems = append(s.problems, e)
			return nil
		}
	}
	imports := map[string]string{"math": "math", "testing": "testing", "kernels": module + "/kernels", "optest": module + "/gen/optest"}
	for name := range imports {
		if taken := s.Types.Scope().Lookup(name); taken != nil {
			s.reject(taken.Pos(), "a declaration named %s is not supported: the generated code imports that package", name)
		}
	}
	op, err := lower.Function(m.decl, s.TypesInfo, func(p *types.Package) string {
		if p == s.Types {
			return ""
		}
		name := p.Name()
		for imports[name] != "" && imports[name] != p.Path() || s.Types.Scope().Lookup(name) != nil {
			name += "_"
		}
		imports[name] = p.Path()
		return name
	})
	if unsupported, ok := errors.AsType[*lower.Error](err); ok {
		s.reject(unsupported.Pos, "%s", unsupported.Text)
		return nil
	}
	op.Name, op.Commutative = tool+m.name, m.commutative
	twin := portable.Function(op)
	if lower.WordSized(s.TypesInfo.TypeOf(m.decl.Type.Params.List[0].Type)) {
		twin = fmt.Sprintf(wordSizedTwin, portable.Name(op), op.In.GoType, m.decl.Name)
	}
	fill := strings.NewReplacer(
		"$Name", m.name, "$Function", m.decl.Name.Name, "$Op", op.Name, "$T", op.In.GoType, "$Size", fmt.Sprint(op.In.Size()),
		"$Order", map[bool]string{true: "Commutative", false: "Noncommutative"}[m.commutative],
		"$Portable", portable.Name(op),
	).Replace
	stem := strings.ToLower(m.name) + "_" + tool
	return errors.Join(
		out.AddGo(stem+".go", "", imports, fill(constructor)+twin),
		// Every Go file of the first format keeps its name: "go generate" fails if one that it has listed is gone.
		out.AddGo(stem+"_asm.go", emit.WithAssembly, imports, fill(fmt.Sprintf(implementation, "Assembly: $OpAssembly,"))),
		out.AddGo(stem+"_noasm.go", emit.WithoutAssembly, imports, fill(fmt.Sprintf(implementation, ""))),
		out.AddGo(stem+"_test.go", "", imports, fill(test)),
		out.AddAssembly(stem, "*"+op.In.GoType, imports, func(a *emit.Architecture) string {
			return fill("var $OpAssembly = []kernels.Assembly[$T]{\n") + a.Op(op) + "}\n"
		}),
	)
}

const constructor = `// $Name returns $Function as an op that runs as vector code.
func $Name() kernels.Op[$T] { return $Op }

`

const implementation = `var $Op = kernels.NewGeneratedOp(kernels.Impl[$T]{
	Name: "$Name",
	Order: kernels.$Order,
	Size: $Size,
	Portable: $Portable,
	%s
})
`

// The IR has only fixed widths, and on integers the function itself gives the same bits.
const wordSizedTwin = `func %s(dst, left, right []%s) {
	for i := range dst {
		dst[i] = %s(left[i], right[i])
	}
}
`

const test = `func TestOpgen$Name(t *testing.T) {
	optest.Check(t, $Name(), $Function, $Portable)
}
`
