package kernels_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/allfold/allfold/kernels"
)

// A number has no bounds on its exponent. Without a value it is NaN.
type number struct{ value *big.Float }

func numberOf(x float64) number {
	if x != x {
		return number{}
	}
	return number{big.NewFloat(x)}
}

func (x number) apply(op func(z, x, y *big.Float) *big.Float, y number, precision uint) (z number) {
	if x.value == nil || y.value == nil {
		return number{}
	}
	defer func() { _ = recover() }() // package big panics where the result is NaN
	return number{op(new(big.Float).SetPrec(precision), x.value, y.value)}
}

func (x number) rounded(precision uint) number {
	return x.apply((*big.Float).Mul, numberOf(1), precision)
}

func (x number) float(precision uint) float64 {
	if x.value == nil {
		return math.NaN()
	}
	single, _ := x.value.Float32()
	double, _ := x.value.Float64()
	if precision == 24 {
		return float64(single)
	}
	return double
}

// unboundedProduct is the product of floats or complex numbers that Total documents.
func unboundedProduct[T any](x []T) (product T) {
	result, precision := reflect.ValueOf(&product).Elem(), uint(53)
	if result.Kind() == reflect.Float32 || result.Kind() == reflect.Complex64 {
		precision = 24
	}
	times := func(l, r number, kept uint) number {
		return l.rounded(precision).apply((*big.Float).Mul, r.rounded(precision), kept)
	}
	if result.CanFloat() {
		factors := make([]number, len(x))
		for i := range x {
			factors[i] = numberOf(reflect.ValueOf(x[i]).Float())
		}
		result.SetFloat(grouped(factors, kernels.Commutative, func(l, r number) number { return times(l, r, 106) }).float(precision))
		return product
	}
	factors := make([][2]number, len(x))
	for i := range x {
		c := reflect.ValueOf(x[i]).Complex()
		factors[i] = [2]number{numberOf(real(c)), numberOf(imag(c))}
	}
	parts := grouped(factors, kernels.Commutative, func(l, r [2]number) [2]number {
		return [2]number{
			times(l[0], r[0], 53).apply((*big.Float).Sub, times(l[1], r[1], 53), 53),
			times(l[0], r[1], 53).apply((*big.Float).Add, times(l[1], r[0], 53), 53),
		}
	})
	result.SetComplex(complex(parts[0].float(precision), parts[1].float(precision)))
	return product
}

func checkKnownProducts[T interface {
	kernels.Number
	comparable
}](t *testing.T, from func(float32) T) {
	var count []T
	for i := range 400 {
		count = append(count, from(float32(i)))
	}
	if got, err := kernels.Total(count, kernels.Prod[T]()); got != from(0) || err != nil {
		t.Errorf("0, 1, ... as %T gives %v, %v", got, got, err)
	}
	for _, pairs := range []int{128, 256, 1500} {
		wantTotal(t, slices.Repeat([]T{from(2), from(0.5)}, pairs), kernels.Prod[T](), from(1))
		wantTotal(t, slices.Repeat([]T{from(0x1p-14), from(-0x1p14)}, pairs), kernels.Prod[T](), from(1))
	}
}

func TestKnownProducts(t *testing.T) {
	kernels.EachISA(t, func(t *testing.T) {
		checkKnownProducts(t, func(x float32) float32 { return x })
		checkKnownProducts(t, func(x float32) meters { return meters(x) })
		checkKnownProducts(t, func(x float32) complex64 { return complex(x, 0) })
		checkKnownProducts(t, func(x float32) complex128 { return complex(float64(x), 0) })
		checkKnownProducts(t, kernels.NewFloat16)
		checkKnownProducts(t, kernels.NewBFloat16)
		// The first and third meet in a subnormal, which would lose the last bit and leave no trace.
		wantTotal(t, []float32{0x1.000002p-70, 0x1p60, 0x1p-70, 0x1p60}, kernels.Prod[float32](), 0x1.000002p-20)
		wantTotal(t, []complex128{0x1.0000000000001p-530i, 0x1p500, 0x1p-530, 0x1p500}, kernels.Prod[complex128](), 0x1.0000000000001p-60i)
		wantTotal(t, []float64{1e-200, math.Inf(-1), 1e-200, 1}, kernels.Prod[float64](), math.Inf(-1))
		wantTotal(t, slices.Repeat([]float64{1e300}, 5), kernels.Prod[float64](), math.Inf(1))
		wantTotal(t, slices.Repeat([]float64{1e-300}, 5), kernels.Prod[float64](), 0)
	})
}

// checkWideProducts takes factors of up to so many doublings or halvings, which mostly cancel along a row or a column.
func checkWideProducts[T any](t *testing.T, o oracle[T], total func([]T) T, widest int, from func(re, im float64) T) {
	rng := rand.New(rand.NewPCG(35, 36))
	for trial, shape := range [][2]int{{2, 2}, {30, 3}, {8, 4}, {6, 10}, {4, 70}, {1, 2100}, {1100, 2}, {40, 2}, {12, 5}} {
		rows, length := shape[0], shape[1]
		x, exponent := make([]T, 4*rows*length+8), 0
		for i := range x {
			exponent = -exponent
			if i%2 == 0 || trial > 6 {
				exponent = (widest - rng.IntN(widest/(1+trial%3))) * (1 - 2*(i/length%2))
			}
			sin, cos := math.Sincos(rng.Float64() * 7)
			scale := math.Ldexp(1+rng.NormFloat64()/50, exponent)
			x[i] = from(scale*cos, scale*sin)
		}
		o.checkShape(t, rng, x, total, rows, length)
	}
}

func TestProductsHaveNoBoundsUntilTheEnd(t *testing.T) {
	length := func(re, im float64) float64 { return math.Copysign(math.Hypot(re, im), re) }
	kernels.EachISA(t, func(t *testing.T) {
		single, double := reals(randomFloat[float32])[1].(oracle[float32]), reals(randomFloat[float64])[1].(oracle[float64])
		checkWideProducts(t, single, single.total, 76, func(re, im float64) float32 { return float32(length(re, im)) })
		checkWideProducts(t, double, double.total, 540, length)
		toComplex64, toComplex128 := func(re, im float32) complex64 { return complex(re, im) }, func(re, im float64) complex128 { return complex(re, im) }
		narrow, wide := complexes(toComplex64)[1].(oracle[complex64]), complexes(toComplex128)[1].(oracle[complex128])
		checkWideProducts(t, narrow, narrow.total, 76, func(re, im float64) complex64 { return complex64(complex(re, im)) })
		checkWideProducts(t, wide, wide.total, 540, toComplex128)
		half := bfloat16.subjects()[1].(halfOracle[kernels.BFloat16])
		checkWideProducts(t, half.oracle, half.total, 76, func(re, im float64) kernels.BFloat16 { return kernels.NewBFloat16(float32(length(re, im))) })
	})
}
