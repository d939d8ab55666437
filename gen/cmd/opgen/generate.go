package main

import (
	"errors"
	"fmt"
	"go/types"
	"maps"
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
	s.checkNumberTypes()
	for _, m := range marks {
		files := emit.NewPackage(tool, s.Name)
		if err := errors.Join(s.compile(m, files), s.claimNames(m, files)); err != nil {
			return err
		}
		maps.Copy(out.Files, files.Files)
	}
	if err := errors.Join(s.problems...); err != nil {
		return err
	}
	return out.Write(dir)
}

// compile adds an op's files to out, or its problems to s.
func (s *source) compile(m mark, out *emit.Package) error {
	scope := portable.Scope{Math: s.importName("math", "math"), Unsafe: s.importName("unsafe", "unsafe"), Declares: s.declares}
	kernels := s.importName("kernels", module+"/kernels")
	pkg := lower.Package{Types: s.Types, Files: s.Syntax, Info: s.TypesInfo, Errors: s.TypeErrors}
	lowered, err := lower.Function(pkg, m.decl, func(p *types.Package) string {
		if p == s.Types {
			return ""
		}
		return s.importName(p.Name(), p.Path())
	})
	if unsupported, ok := errors.AsType[*lower.Error](err); ok {
		s.reject(unsupported.Pos, "%s", unsupported.Text)
	}
	if len(s.problems) > 0 { // nothing will be written, and the back ends are the slow part
		return nil
	}
	op, function := lowered.Op, m.decl.Name.Name
	op.Name, op.Commutative = tool+m.name, m.commutative
	if lowered.UsesWords {
		scope.On32Bits = function
	}
	t, laws := "t", checkLaws
	for t == function || t == m.name {
		t += "t"
	}
	if m.unchecked {
		laws = ""
	}
	fill := strings.NewReplacer(
		"$Name", m.name, "$Function", function, "$Op", op.Name, "$T", op.In.GoType, "$Size", fmt.Sprint(op.In.Size()),
		"$Order", map[bool]string{true: "Commutative", false: "Noncommutative"}[m.commutative],
		"$Portable", portable.Name(op), "$kernels", kernels,
		"$optest", s.importName("optest", module+"/gen/optest"), "$testing", s.importName("testing", "testing"), "$t", t,
	).Replace
	stem := strings.ToLower(m.name) + "_" + tool
	return errors.Join(
		out.AddGo(stem+".go", "", s.imports, fill(constructor)+scope.Function(op)),
		// Every Go file of the first format keeps its name: "go generate" fails if one that it has listed is gone.
		out.AddGo(stem+"_asm.go", emit.WithAssembly, s.imports, fill(fmt.Sprintf(implementation, "Assembly: $OpAssembly,"))),
		out.AddGo(stem+"_noasm.go", emit.WithoutAssembly, s.imports, fill(fmt.Sprintf(implementation, ""))),
		out.AddGo(stem+"_test.go", "", s.imports, fill(fmt.Sprintf(test, laws))),
		out.AddAssembly(stem, "*"+op.In.GoType, s.imports, func(a *emit.Architecture) string {
			return fill("var $OpAssembly = []$kernels.Assembly[$T]{\n") + a.Op(op) + "}\n"
		}),
	)
}

const constructor = `// $Name returns $Function as an op that runs as vector code.
func $Name() $kernels.Op[$T] { return $Op }

`

const implementation = `var $Op = $kernels.NewGeneratedOp($kernels.Impl[$T]{
	Name: "$Name",
	Order: $kernels.$Order,
	Size: $Size,
	Portable: $Portable,
	%s
})
`

const test = `func TestOpgen$Name($t *$testing.T) {
	$optest.CheckKernels($t, $Name(), $Function, $Portable)
%s}
`

const checkLaws = "$optest.CheckLaws($t, $Name(), $Function)\n"
