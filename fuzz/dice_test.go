package fuzz

import (
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// Defaults that the command line can override.
	flag.Set("rapid.seed", "1")
	flag.Set("rapid.checks", "2000")
	flag.Set("rapid.nofailfile", "true")
	if name := os.Getenv("TEST_ROLE"); name != "" {
		forcePaths()
		os.Exit(playRole(name))
	}
	os.Exit(m.Run())
}

// A trial is one run of a property: its source of choices, and its way to fail.
type trial struct {
	fatal
	between func(lo, hi int) int // both included
}

type fatal interface {
	Fatalf(format string, args ...any)
}

func (t trial) chance(oneIn int) bool { return t.between(1, oneIn) == oneIn }

func pick[T any](t trial, from ...T) T { return from[t.between(0, len(from)-1)] }

func several[T any](n int, draw func() T) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = draw()
	}
	return s
}

func check(t *testing.T, property func(trial)) {
	rapid.Check(t, func(t *rapid.T) {
		property(trial{t, func(lo, hi int) int { return rapid.IntRange(lo, hi).Draw(t, "") }})
	})
}

// fuzz spends a byte or two of the input on each choice.
func fuzz(f *testing.F, property func(trial)) {
	rng := rand.NewChaCha8([32]byte{})
	for i := range 32 {
		seed := make([]byte, 16*i)
		rng.Read(seed)
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		property(trial{t, func(lo, hi int) int {
			choice := 0
			for span := hi - lo; span > 0 && len(input) > 0; span >>= 8 {
				choice, input = choice<<8|int(input[0]), input[1:]
			}
			return lo + choice%(hi-lo+1)
		}})
	})
}

// seeded draws from a generator, for tests that cannot shrink their input.
func seeded(t fatal, seed uint64) trial {
	rng := rand.New(rand.NewPCG(seed, 0))
	return trial{t, func(lo, hi int) int { return lo + rng.IntN(hi-lo+1) }}
}

// tool finds the first of some programs. Without one the test is skipped, except in CI.
func tool(t *testing.T, names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed", names[0])
	}
	t.Skipf("%s is not installed", names[0])
	return ""
}
