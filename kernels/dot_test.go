package kernels_test

import (
	"math/rand/v2"
	"testing"

	"golang.org/x/exp/constraints"

	"github.com/allfold/allfold/kernels"
)

func TestDot(t *testing.T) {
	kernels.EachISA(t, func(t *testing.T) {
		checkDot[float32](t)
		checkDot[meters](t)
	})
}

func checkDot[T constraints.Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	o := oracle[T]{random: func(rng *rand.Rand) T { return T(rng.NormFloat64()) }}
	x, y := o.arena(t, rng, 3*4096), o.arena(t, rng, 3*4096)
	lengths := []int{256, 1000, 1024, 1025, 2048, 4095, len(x)}
	for n := range 140 {
		lengths = append(lengths, n+1)
	}
	for _, n := range lengths {
		for _, pair := range [][2][]T{{x[:n], y[len(y)-n:]}, {x[len(x)-n:], y[:n]}} {
			products := make([]T, n)
			for i := range products {
				products[i] = pair[0][i] * pair[1][i]
			}
			want := grouped(products, kernels.Commutative, func(l, r T) T { return l + r })
			if got, err := kernels.Dot(pair[0], pair[1]); got != want || err != nil {
				t.Fatalf("%d elements: got %v, %v; want %v", n, got, err, want)
			}
		}
	}
	if got, err := kernels.Dot[T](nil, nil); got != 0 || err != nil {
		t.Errorf("no elements: got %v, %v", got, err)
	}
}
