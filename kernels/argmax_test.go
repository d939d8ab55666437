package kernels_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/allfold/allfold/kernels"
)

func TestArgMaxAndArgMin(t *testing.T) {
	kernels.EachISA(t, func(t *testing.T) {
		checkArg(t, randomInteger[int8], 3, func(x int8) float64 { return float64(x) })
		checkArg(t, randomInteger[uint16], 3, func(x uint16) float64 { return float64(x) })
		checkArg(t, randomInteger[int32], 3, func(x int32) float64 { return float64(x) })
		checkArg(t, func(rng *rand.Rand) uint64 { return rng.Uint64N(4) << 62 }, 1<<62, func(x uint64) float64 { return float64(x) })
		checkArg(t, randomFloat[float32], 0, func(x float32) float64 { return float64(x) })
		checkArg(t, randomFloat[meters], meters(math.Copysign(0, -1)), func(x meters) float64 { return float64(x) })
		checkArg(t, float16.random, kernels.Float16{}, float16.decode)
		checkArg(t, bfloat16.random, kernels.BFloat16{}, bfloat16.decode)
	})
}

// checkArg plants a few awkward values, and ties with them, among equal ones.
func checkArg[T kernels.Real](t *testing.T, random func(*rand.Rand) T, background T, value func(T) float64) {
	rng := rand.New(rand.NewPCG(11, 12))
	arena := guardedElements[T](t, 300_000)
	for n := 1; n < len(arena); n += 1 + n/70*n/2 {
		for trial := 0; trial < 6 && (trial == 0 || n < 5000 && !testing.Short()); trial++ {
			x := arena[(n+trial)%2*(len(arena)-n):][:n]
			for i := range x {
				x[i] = background
			}
			for range 1 + rng.IntN(4) {
				planted := random(rng)
				x[rng.IntN(n)], x[rng.IntN(n)] = planted, planted
			}
			for i, arg := range []func([]T) (kernels.Loc[T], error){kernels.ArgMax[T], kernels.ArgMin[T]} {
				want, sign := 0, float64(1-2*i)
				for j := range x {
					if best := sign * value(x[want]); !sameNumber(max(best, sign*value(x[j])), best) {
						want = j
					}
				}
				if got, err := arg(x); err != nil || got.Index != want || !sameNumber(value(got.Value), value(x[want])) {
					t.Fatalf("%d of %T, times %v: got %v, %v; want %v at %d", n, background, sign, got, err, x[want], want)
				}
			}
		}
	}
}
