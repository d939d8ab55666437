// Command opgen compiles Go functions into reduction ops that run as AVX-512, AVX2 and
// NEON assembly. Add it to a module with
//
//	go get -tool github.com/allfold/allfold/gen/cmd/opgen
//
// then mark functions, and run go generate:
//
//	//go:generate go tool opgen
//
//	//allfold:op ComposeOp noncommutative
//	func compose(l, r Affine) Affine { return Affine{l.A * r.A, l.A*r.B + l.B} }
//
// This gives the package func ComposeOp() kernels.Op[Affine], and a test of it.
// docs/opgen.md describes the Go that opgen accepts.
//
// Usage:
//
//	opgen [PACKAGES]
//
// Each is a directory, or a pattern such as ./ops/... The default is the current directory.
package main

import (
	"flag"
	"fmt"
	"os"
)

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: opgen [PACKAGES]\n\nCompiles the packages' //allfold:op functions.")
	}
	flag.Parse()
	patterns := flag.Args()
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	if err := generateAll(patterns); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
