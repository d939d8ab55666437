package main

import (
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/allfold/allfold/gen/internal/emit"
)

// generateAll goes on after a package fails, so that one run reports every problem.
func generateAll(patterns []string) (failures error) {
	for _, pattern := range patterns {
		dirs, err := expand(pattern)
		failures = errors.Join(failures, err)
		for _, dir := range dirs {
			failures = errors.Join(failures, generate(dir))
		}
	}
	return failures
}

// expand returns a directory itself, or those of a pattern's packages that have work for opgen.
func expand(pattern string) (dirs []string, err error) {
	if info, err := os.Stat(pattern); err == nil && info.IsDir() {
		return []string{pattern}, nil
	}
	matched, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedFiles | packages.NeedModule}, pattern)
	if err != nil {
		return nil, err
	}
	for _, p := range matched {
		switch {
		case p.Dir == "" && len(p.Errors) > 0:
			return nil, fmt.Errorf("opgen: %s", p.Errors[0].Msg)
		case p.Module != nil && p.Module.Main && hasWork(p.Dir):
			dirs = append(dirs, p.Dir)
		}
	}
	if len(dirs) == 0 {
		return nil, fmt.Errorf("opgen: no function of this module in %s has an //allfold:op directive", pattern)
	}
	return dirs, nil
}

// hasWork reports whether dir has a directive, or output that may have to go.
func hasWork(dir string) bool {
	previous, _ := emit.Generated(dir, emit.Heading(tool))
	entries, _ := os.ReadDir(dir)
	return len(previous) > 0 || slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		if filepath.Ext(entry.Name()) != ".go" {
			return false
		}
		file, _ := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, entry.Name()), nil, parser.ParseComments|parser.SkipObjectResolution)
		return file != nil && len(directivesIn(file)) > 0
	})
}
