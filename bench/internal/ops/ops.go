// Package ops holds the users' ops that the benchmarks time. peer/peer.c has the same in C.
package ops

//go:generate go run -C ../../.. ./gen/cmd/opgen bench/internal/ops

// Affine is the map x -> A*x + B.
type Affine struct{ A, B float64 }

// Compose applies r, and then l.
//
//allfold:op ComposeOp noncommutative
func Compose(l, r Affine) Affine { return Affine{l.A * r.A, l.A*r.B + l.B} }

// Matrix is 2x2, by rows.
type Matrix struct{ A, B, C, D float32 }

// Multiply is the matrix product.
//
//allfold:op MultiplyOp noncommutative
func Multiply(l, r Matrix) Matrix {
	return Matrix{l.A*r.A + l.B*r.C, l.A*r.B + l.B*r.D, l.C*r.A + l.D*r.C, l.C*r.B + l.D*r.D}
}

// LastNonzero prefers r.
//
//allfold:op LastNonzeroOp noncommutative
func LastNonzero(l, r int32) int32 {
	if r != 0 {
		return r
	}
	return l
}
