// Package fuzz holds the fuzz and property tests of layouts and kernels. Each
// property compares the library with a naive model. "go test" runs it on seeded
// random input, and "make fuzz" under Go's coverage-guided fuzzer.
package fuzz
