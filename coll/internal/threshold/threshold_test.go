package threshold

import (
	"go/ast"
	"go/parser"
	"go/token"
	"testing"
)

// A threshold that All leaves out would not be swept.
func TestAllListsEveryConstant(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "threshold.go", nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	unlisted := map[string]bool{}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.ValueSpec:
			for _, name := range node.Names {
				unlisted[name.Name] = true
			}
		case *ast.CompositeLit:
			for _, element := range node.Elts {
				delete(unlisted, element.(*ast.Ident).Name)
			}
		}
	}
	if len(unlisted) != 1 || !unlisted["All"] {
		t.Errorf("All lacks some of %v", unlisted)
	}
}
