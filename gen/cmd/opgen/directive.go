package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// A mark is a function with its directive.
type mark struct {
	decl        *ast.FuncDecl
	name        string // of the constructor
	commutative bool
	unchecked   bool // its test leaves out the laws
}

var (
	directive = regexp.MustCompile(`(?i)^//(allfold:|\s+allfold:op\b)`)
	// The name is also part of file names and assembly symbols.
	plainName = regexp.MustCompile(`^[A-Za-z]\w*$`)
)

func directivesIn(file *ast.File) (found []*ast.Comment) {
	for _, group := range file.Comments {
		for _, c := range group.List {
			if directive.MatchString(c.Text) {
				found = append(found, c)
			}
		}
	}
	return found
}

func (s *source) marks() (marks []mark) {
	for _, file := range s.Syntax {
		owners := map[*ast.Comment]*ast.FuncDecl{}
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Doc != nil {
				for _, c := range fn.Doc.List {
					owners[c] = fn
				}
			}
		}
		for _, c := range directivesIn(file) {
			words := strings.Fields(strings.TrimPrefix(c.Text, "//"))
			unchecked := len(words) == 4 && strings.EqualFold(words[3], "unchecked")
			if unchecked {
				words = words[:3]
			}
			order := strings.ToLower(words[len(words)-1])
			switch {
			case len(words) != 3 || !strings.EqualFold(words[0], "allfold:op") || order != "commutative" && order != "noncommutative":
				s.reject(c.Pos(), "the directive %q is not of the form //allfold:op NAME commutative, or //allfold:op NAME noncommutative", c.Text)
			case owners[c] == nil:
				s.reject(c.Pos(), "the directive must stand directly above a function")
			case !plainName.MatchString(words[1]) || token.IsKeyword(words[1]) || types.Universe.Lookup(words[1]) != nil || words[1] == "init" || words[1] == "main":
				s.reject(c.Pos(), "the name %s is not supported: want an ASCII identifier that Go does not use", words[1])
			case s.isTaken(words[1]) || slices.ContainsFunc(marks, func(m mark) bool { return strings.EqualFold(m.name, words[1]) }):
				s.reject(c.Pos(), "the name %s is taken", words[1])
			default:
				marks = append(marks, mark{owners[c], words[1], order == "commutative", unchecked})
				s.declared[words[1]] = c.Pos()
			}
		}
	}
	return marks
}
