package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/allfold/allfold/gen/internal/emit"
)

// A source is the user's package, without what opgen wrote there before.
type source struct {
	*packages.Package
	dir      string
	previous []string
	problems []error

	declared map[string]token.Pos // in the package's scope, in any build
	imported map[string]bool      // in the scope of any of its files
	imports  map[string]string    // of the generated files: paths by name
}

func (s *source) reject(at token.Pos, format string, args ...any) {
	s.problems = append(s.problems, fmt.Errorf("%v: %s\n\tkernels.NewOp takes any Go function, without generated code", s.Fset.Position(at), fmt.Sprintf(format, args...)))
}

func load(dir string) (s *source, err error) {
	s = &source{declared: map[string]token.Pos{}, imported: map[string]bool{}, imports: map[string]string{}}
	if s.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if s.previous, err = emit.Generated(dir, emit.Heading(tool)); err != nil {
		return nil, err
	}
	loaded, err := packages.Load(&packages.Config{
		Dir:  dir,
		Mode: packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo,
		ParseFile: func(fset *token.FileSet, name string, text []byte) (*ast.File, error) {
			if s.wrote(name) { // it may no longer compile
				return parser.ParseFile(fset, name, text, parser.PackageClauseOnly)
			}
			return parser.ParseFile(fset, name, text, parser.ParseComments)
		},
	}, ".")
	if err != nil {
		return nil, err
	}
	if len(loaded) != 1 {
		return nil, fmt.Errorf("opgen: %s is not a package of a Go module", s.dir)
	}
	s.Package = loaded[0]
	// Type errors may be mere uses of ops that do not exist yet. They count only inside an op.
	for _, e := range s.Errors {
		if e.Kind == packages.ParseError || len(s.Syntax) == 0 {
			s.problems = append(s.problems, e)
		}
	}
	for _, file := range s.Syntax {
		if scope := s.TypesInfo.Scopes[file]; scope != nil {
			for _, name := range scope.Names() {
				s.imported[name] = true
			}
		}
	}
	s.checkFiles()
	return s, errors.Join(s.problems...)
}

func (s *source) wrote(path string) bool { return slices.Contains(s.previous, filepath.Base(path)) }

// checkFiles looks at every file, also those that this build leaves out.
func (s *source) checkFiles() {
	tests, _ := filepath.Glob(filepath.Join(s.dir, "*_test.go"))
	for _, path := range slices.Concat(s.GoFiles, s.IgnoredFiles, tests) {
		file, err := parser.ParseFile(s.Fset, path, nil, parser.ParseComments)
		if err != nil || s.wrote(path) {
			continue
		}
		if file.Name.Name == s.Name {
			s.noteNames(file)
		}
		for _, spec := range file.Imports {
			if spec.Path.Value == `"C"` {
				s.reject(spec.Pos(), "cgo is not supported: Go allows no assembly in such a package, so move the ops to another")
			}
		}
		if directives := directivesIn(file); len(directives) > 0 && !inEveryBuild(file, path) {
			s.reject(directives[0].Pos(), "an op in a test file, or in one with build constraints, is not supported")
		}
	}
}

func inEveryBuild(file *ast.File, path string) bool {
	for _, group := range file.Comments {
		if group.Pos() < file.Package && slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//go:build") }) {
			return false
		}
	}
	nowhere := build.Context{GOOS: "none", GOARCH: "none", Compiler: "gc"}
	matches, _ := nowhere.MatchFile(filepath.Split(path))
	return matches && !strings.HasSuffix(path, "_test.go")
}
