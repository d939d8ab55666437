package kernels_test

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// trueSum takes finite numbers.
func trueSum(x []float64) float64 {
	sum := new(big.Float).SetPrec(2200)
	for _, value := range x {
		sum.Add(sum, big.NewFloat(value))
	}
	rounded, _ := sum.Float64()
	return rounded
}

// wantExact adds x at once, one by one, and in shares that SumExact combines.
func wantExact(t *testing.T, rng *rand.Rand, x []float64, want float64) {
	t.Helper()
	var whole, single kernels.Exact
	whole.Add(x...)
	for _, value := range x {
		single.Add(value)
	}
	shares := make([]kernels.Exact, 5)
	for rest := x; len(rest) > 0; {
		n := 1 + rng.IntN(len(rest))
		shares[rng.IntN(len(shares))].Add(rest[:n]...)
		rest = rest[n:]
	}
	combined, err := kernels.Total(shares, kernels.SumExact())
	for how, got := range map[string]float64{"at once": whole.Float64(), "one by one": single.Float64(), "in shares": combined.Float64()} {
		if !sameNumber(got, want) || err != nil {
			t.Fatalf("%d numbers from %x on, %s: got %x, %v; want %x", len(x), x[:min(len(x), 5)], how, got, err, want)
		}
	}
	if again, _ := kernels.Total([]kernels.Exact{whole, {}}, kernels.SumExact()); again != combined {
		t.Fatalf("%d numbers: SumExact's result depends on the shares", len(x))
	}
}

func TestExactKnownAnswers(t *testing.T) {
	const most, tiny, ulp = math.MaxFloat64, math.SmallestNonzeroFloat64, 0x1p-52
	inf, nan, rng := math.Inf(1), math.NaN(), rand.New(rand.NewPCG(13, 14))
	kernels.EachISA(t, func(t *testing.T) {
		for _, sum := range [][]float64{ // the last is the sum of the others
			{0}, {math.Copysign(0, -1), 0}, {1e100, 1, -1e100, -1, 0}, {1e308, 1e308, -1e308, 1e308}, {most, most, tiny, -most, -most, tiny},
			{tiny, tiny, 2 * tiny}, {0x1p-1022, -tiny, 0x1p-1022 - tiny}, {-3 * tiny, tiny, -2 * tiny},
			{1, ulp / 2, 1}, {1 + ulp, ulp / 2, 1 + 2*ulp}, {1, ulp / 2, tiny, 1 + ulp}, {-1, -ulp / 2, -tiny, -1 - ulp}, {1, -ulp / 4, -tiny, 1 - ulp/2},
			{most, 0x1p969, most}, {most, 0x1p970, inf}, {most, 0x1p970, -tiny, most}, {-most, -most, -inf},
			{inf, -most, inf}, {most, most, -inf, -inf}, {inf, 1, -inf, nan}, {1, nan, inf, nan},
		} {
			x, want := sum[:len(sum)-1], sum[len(sum)-1]
			wantExact(t, rng, x, want)
			padded := append(make([]float64, 100), x...)
			rng.Shuffle(len(padded), func(i, j int) { padded[i], padded[j] = padded[j], padded[i] })
			wantExact(t, rng, padded, want)
		}
	})
}

func TestExactEqualsBig(t *testing.T) {
	kernels.EachISA(t, func(t *testing.T) {
		rng, arena := rand.New(rand.NewPCG(15, 16)), guardedElements[float64](t, 3000)
		for trial := range 300 {
			if testing.Short() && trial%7 != 0 {
				continue
			}
			// The spreads are either side of what two grids hold, and the tops reach both ends of the range.
			n, spread := 1+rng.IntN([]int{70, 3000}[trial%2]), []int{1, 20, 38, 50, 52, 110, 2100}[rng.IntN(7)]
			top := []int{0, 1024, 1021, 1010, -960, -1022, -1050, rng.IntN(2000) - 1000}[rng.IntN(8)]
			x := arena[rng.IntN(2)*(len(arena)-n):][:n]
			for i := range x {
				x[i] = math.Ldexp(math.Copysign(0.5+rng.Float64()/2.000001, rng.NormFloat64()+float64(trial%3)), top-rng.IntN(spread))
			}
			switch trial % 5 {
			case 0: // all cancels but the first
				for i := 1; i+1 < n; i += 2 {
					x[i] = -x[n-i]
				}
			case 1: // the first guess at the grids is too fine
				clear(x[:min(n, 4)])
			}
			wantExact(t, rng, x, trueSum(x))
		}
	})
}

// Each addend changes a limb by the most that one can.
func TestExactCarries(t *testing.T) {
	rng := rand.New(rand.NewPCG(17, 18))
	kernels.EachISA(t, func(t *testing.T) {
		for exponent := range 32 {
			x := slices.Repeat([]float64{math.Ldexp(float64(1-exponent%2*2)*(2-0x1p-52), exponent)}, 1<<13)
			wantExact(t, rng, x, x[0]*(1<<13))
			for i := 0; i < len(x); i += 100 { // no two grids hold these
				x[i] = 0x1p-500
			}
			wantExact(t, rng, x, trueSum(x))
		}
	})
	sum := make([]kernels.Exact, 2)
	sum[0].Add(math.MaxFloat64, 1)
	sum[1].Add(-math.MaxFloat64)
	for range 75 {
		if err := kernels.Reduce(sum, sum, sum, kernels.SumExact()); err != nil {
			t.Fatal(err)
		}
	}
	if total, err := kernels.Total(sum, kernels.SumExact()); total.Float64() != 0x1p75 || sum[1].Float64() != math.Inf(-1) || err != nil {
		t.Errorf("2^75 of each gave %v and %v, %v", total.Float64(), sum[1].Float64(), err)
	}
}

func TestExactViewsAndProducts(t *testing.T) {
	rng, x, y := rand.New(rand.NewPCG(19, 20)), make([]float64, 3001), make([]float64, 3001)
	var addends []float64 // the FMA is what rounding takes from the product
	for i := range x {
		x[i], y[i] = rng.NormFloat64(), rng.NormFloat64()
		addends = append(addends, x[i]*y[i], math.FMA(x[i], y[i], -float64(x[i]*y[i])), y[i])
		if i%3 == 1 {
			addends = append(addends, x[i])
		}
	}
	var e kernels.Exact
	err := errors.Join(e.AddProducts(x, y), e.AddView(dtype.Slice(y)), e.AddView(dtype.NewView(x, 1, 1, dtype.Vector(1000, 1, 3, dtype.Elem()))))
	wantArgumentError(t, e.AddProducts(x, y[1:]), "x has 3001 elements and y 3000")
	wantArgumentError(t, e.AddView(dtype.NewView(x, 1, 3001, dtype.Elem())), "NewView")
	if e.Float64() != trueSum(addends) || err != nil || unsafe.Sizeof(e) != 1072 {
		t.Errorf("got %v, %v; want %v", e.Float64(), err, trueSum(addends))
	}
	var none *kernels.Exact
	if none.Add(1); !math.IsNaN(none.Float64()) {
		t.Errorf("nil is %v", none.Float64())
	}
	wantArgumentError(t, none.AddProducts(x, y), "nil")
}

// wantDot also hides the pairs among zeros, so that they reach the vector code.
func wantDot(t *testing.T, x, y []float64, want float64) {
	t.Helper()
	for _, zeros := range []int{0, 61} {
		var e kernels.Exact
		err := e.AddProducts(append(make([]float64, zeros), x...), append(make([]float64, zeros), y...))
		if got := e.Float64(); err != nil || !sameNumber(got, want) {
			t.Fatalf("%d products of %x and %x: got %x, %v; want %x", len(x), x[:min(len(x), 3)], y[:min(len(y), 3)], got, err, want)
		}
	}
}

func TestExactKnownProducts(t *testing.T) {
	const most, tiny = math.MaxFloat64, math.SmallestNonzeroFloat64
	inf, nan := math.Inf(1), math.NaN()
	kernels.EachISA(t, func(t *testing.T) {
		wantDot(t, []float64{1<<27 + 1, -1 << 27}, []float64{1<<27 - 1, 1 << 27}, -1)
		wantDot(t, []float64{most, 3, most}, []float64{most, 1, -most}, 3)
		wantDot(t, []float64{most}, []float64{-2}, -inf)
		wantDot(t, []float64{most, tiny}, []float64{0, 0}, 0)
		wantDot(t, []float64{most}, []float64{tiny}, most*tiny)
		wantDot(t, []float64{tiny}, []float64{0.5}, 0)
		wantDot(t, []float64{tiny}, []float64{1.5}, 2*tiny)
		wantDot(t, []float64{tiny, tiny}, []float64{0.5, tiny}, tiny)
		wantDot(t, []float64{tiny, tiny}, []float64{1.5, -tiny}, tiny)
		wantDot(t, []float64{1, 1, tiny}, []float64{1, 0x1p-53, tiny}, 1+0x1p-52)
		wantDot(t, []float64{tiny}, []float64{-tiny}, math.Copysign(0, -1))
		wantDot(t, []float64{inf, most}, []float64{-tiny, most}, -inf)
		wantDot(t, []float64{inf}, []float64{0}, nan)
		wantDot(t, []float64{inf, inf}, []float64{1, -1}, nan)
		wantDot(t, []float64{0}, []float64{nan}, nan)
		wantDot(t, slices.Repeat([]float64{0x1p-540}, 4096), slices.Repeat([]float64{0x1p-540}, 4096), 64*tiny)
	})
}

func TestExactProductsEqualBig(t *testing.T) {
	kernels.EachISA(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(33, 34))
		for trial := range 200 {
			n, spread := 1+rng.IntN([]int{70, 700}[trial%2]), []int{1, 10, 60, 2000}[rng.IntN(4)]
			tops := [][2]int{{0, 0}, {512, 512}, {1000, -1000}, {995, -1030}, {-470, -470}, {-480, -495}, {-520, -530}, {1024, 20}}[rng.IntN(8)]
			var x, y []float64
			sum := new(big.Float).SetPrec(4400)
			add := func(a, b float64) {
				x, y = append(x, a), append(y, b)
				sum.Add(sum, new(big.Float).SetPrec(106).Mul(big.NewFloat(a), big.NewFloat(b)))
			}
			for range n {
				a, b := math.Ldexp(rng.Float64()-0.5, tops[0]-rng.IntN(spread)), math.Ldexp(rng.NormFloat64()/8, tops[1]-rng.IntN(spread))
				add(a, b)
				if trial%3 > 0 && !math.IsInf(a*b, 0) { // only the error of the rounding is left
					add(a*b, -1)
				}
			}
			want, _ := sum.Float64()
			wantDot(t, x, y, want)
		}
	})
}
