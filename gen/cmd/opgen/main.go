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
//	opgen [DIRECTORY]
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
)

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: opgen [DIRECTORY]\n\nCompiles the package's //allfold:op functions.")
	}
	if flag.Parse(); flag.NArg() > 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := generate(cmp.Or(flag.Arg(0), ".")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
