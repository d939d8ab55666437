// Package testkit has what the tests of several packages share:
// seeded random choices, test data, guard pages, and the search for installed tools.
package testkit

import (
	"flag"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

// These are defaults, which the command line can override.
func init() {
	flag.Set("rapid.seed", "1")
	flag.Set("rapid.checks", "2000")
	flag.Set("rapid.nofailfile", "true")
}

// A Trial is one run of a property: its source of choices, and its way to fail.
type Trial struct {
	Failer
	Between func(lo, hi int) int // both included
}

// A Failer ends a test, as a testing.T does.
type Failer interface {
	Fatalf(format string, args ...any)
}

// Chance is true once in so many times.
func (t Trial) Chance(oneIn int) bool { return t.Between(1, oneIn) == oneIn }

// Pick draws one of some values.
func Pick[T any](t Trial, from ...T) T { return from[t.Between(0, len(from)-1)] }

// Check runs a property on seeded random choices, and shrinks those that make it fail.
func Check(t *testing.T, property func(Trial)) {
	rapid.Check(t, func(t *rapid.T) {
		property(Trial{t, func(lo, hi int) int { return rapid.IntRange(lo, hi).Draw(t, "") }})
	})
}

// Fuzz runs a property under Go's fuzzer. It spends a byte or two of the input on each choice.
func Fuzz(f *testing.F, property func(Trial)) {
	rng := rand.NewChaCha8([32]byte{})
	for i := range 32 {
		seed := make([]byte, 16*i)
		rng.Read(seed)
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		property(Trial{t, func(lo, hi int) int {
			choice := 0
			for span := hi - lo; span > 0 && len(input) > 0; span >>= 8 {
				choice, input = choice<<8|int(input[0]), input[1:]
			}
			return lo + choice%(hi-lo+1)
		}})
	})
}

// Seeded draws from a generator, for tests that cannot shrink their input.
func Seeded(t Failer, seed uint64) Trial {
	rng := rand.New(rand.NewPCG(seed, 0))
	return Trial{t, func(lo, hi int) int { return lo + rng.IntN(hi-lo+1) }}
}
