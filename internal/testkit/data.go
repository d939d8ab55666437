package testkit

// Numbered returns at(0) to at(n-1).
func Numbered[T any](n int, at func(i int) T) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = at(i)
	}
	return s
}

// Several returns n results of draw.
func Several[T any](n int, draw func() T) []T {
	return Numbered(n, func(int) T { return draw() })
}

// Identity returns i.
func Identity(i int) int { return i }

// Scramble hashes i to 23 bits, which a float32 holds exactly.
func Scramble(i int) int { return int(uint32(i+1) * 2654435761 >> 9) }

// Affine is the map x -> A*x + B.
type Affine struct{ A, B uint32 }

// Compose applies r and then l. It is associative but not commutative.
func Compose(l, r Affine) Affine { return Affine{l.A * r.A, l.A*r.B + l.B} }
