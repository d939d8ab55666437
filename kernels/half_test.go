package kernels_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

type half interface {
	kernels.Half
	Bits() uint16
	Float32() float32
}

// A format is an independent model of a 16-bit float: the list of its values.
type format[H half] struct {
	fromBits func(uint16) H
	round    func(float32) H
	values   []float64 // by bits, up to infinity, which stands at the next power of two
}

func newFormat[H half](fromBits func(uint16) H, round func(float32) H, fractionBits, bias int) format[H] {
	f := format[H]{fromBits: fromBits, round: round}
	for bits := 0; bits <= (2*bias+1)<<fractionBits; bits++ {
		exponent, fraction := bits>>fractionBits, bits%(1<<fractionBits)
		f.values = append(f.values, math.Ldexp(float64(min(exponent, 1)<<fractionBits+fraction), max(exponent, 1)-bias-fractionBits))
	}
	return f
}

var (
	float16  = newFormat(kernels.Float16FromBits, kernels.NewFloat16, 10, 15)
	bfloat16 = newFormat(kernels.BFloat16FromBits, kernels.NewBFloat16, 7, 127)
)

func (f format[H]) decode(h H) float64 {
	magnitude, sign := int(h.Bits()&0x7fff), 1-2*float64(h.Bits()>>15)
	switch infinity := len(f.values) - 1; {
	case magnitude > infinity:
		return math.NaN()
	case magnitude == infinity:
		return math.Inf(int(sign))
	}
	return math.Copysign(f.values[magnitude], sign)
}

func (f format[H]) nearest(x float64) H {
	if x != x {
		return f.fromBits(0x7fff)
	}
	size := min(math.Abs(x), f.values[len(f.values)-1])
	i, exact := slices.BinarySearch(f.values, size)
	if !exact {
		if middle := (f.values[i-1] + f.values[i]) / 2; size < middle || size == middle && i%2 == 1 {
			i--
		}
	}
	return f.fromBits(uint16(i) | uint16(math.Float64bits(x)>>48&0x8000))
}

func (f format[H]) same(a, b H) bool { return sameNumber(f.decode(a), f.decode(b)) }

func (f format[H]) random(rng *rand.Rand) H {
	infinity := len(f.values) - 1
	magnitude := []int{0, infinity, infinity - 1, rng.IntN(2000), rng.IntN(0x8000), 0x3c00 + rng.IntN(0x800), 0x3c00 + rng.IntN(0x800)}[rng.IntN(7)]
	return f.fromBits(uint16(magnitude | rng.IntN(2)<<15))
}

func (f format[H]) oracles() []oracle[H] {
	via := func(op kernels.Op[H], exact func(l, r float64) float64) oracle[H] {
		return oracle[H]{op, func(l, r H) H { return f.nearest(exact(f.decode(l), f.decode(r))) }, f.random, f.same}
	}
	return []oracle[H]{
		via(kernels.Sum[H](), func(l, r float64) float64 { return l + r }), via(kernels.Prod[H](), func(l, r float64) float64 { return l * r }),
		via(kernels.Max[H](), func(l, r float64) float64 { return max(l, r) }), via(kernels.Min[H](), func(l, r float64) float64 { return min(l, r) }),
	}
}

// A halfOracle's totals work in float32.
type halfOracle[H half] struct {
	oracle[H]
	format[H]
	wide func(l, r float32) float32
}

func (o halfOracle[H]) total(x []H) H {
	wide := make([]float32, len(x))
	for i, h := range x {
		wide[i] = float32(o.decode(h))
	}
	if o.op.Name() == "Prod" {
		return o.nearest(float64(unboundedProduct(wide)))
	}
	return o.nearest(float64(grouped(wide, kernels.Commutative, o.wide)))
}

func (o halfOracle[H]) checkTotals(t *testing.T) { o.checkTotalsAgainst(t, o.total) }

func (f format[H]) subjects() []subject {
	o := f.oracles()
	return []subject{
		halfOracle[H]{o[0], f, func(l, r float32) float32 { return l + r }}, halfOracle[H]{o[1], f, func(l, r float32) float32 { return l * r }},
		halfOracle[H]{o[2], f, func(l, r float32) float32 { return max(l, r) }}, halfOracle[H]{o[3], f, func(l, r float32) float32 { return min(l, r) }},
		located(kernels.MaxLoc[H](), o[2].want, f.random, f.same), located(kernels.MinLoc[H](), o[3].want, f.random, f.same),
	}
}

func (f format[H]) all() []H {
	all := make([]H, 1<<16)
	for bits := range all {
		all[bits] = f.fromBits(uint16(bits))
	}
	return all
}

func (f format[H]) checkConversions(t *testing.T) {
	all, wide := f.all(), make([]float32, 1<<16)
	if err := kernels.Widen(wide, all); err != nil {
		t.Fatal(err)
	}
	for i, h := range all {
		if want := float32(f.decode(h)); !sameNumber(wide[i], want) || !sameNumber(h.Float32(), want) {
			t.Fatalf("%#x widens to %v and %v, want %v", i, wide[i], h.Float32(), want)
		}
	}
	wide = append(wide, math.Float32frombits(0x7f800001), math.Float32frombits(0xffffffff), math.MaxFloat32, 1e-45)
	for i := 1; i < len(f.values); i++ { // every tie, and its neighbours
		tie := float32((f.values[i-1] + f.values[i]) / 2)
		wide = append(wide, tie, -tie, math.Nextafter32(tie, 0), math.Nextafter32(tie, math.MaxFloat32))
	}
	n, everyThird := len(wide), dtype.Resized(dtype.Elem(), 0, 3)
	narrow, spread, back := make([]H, n), make([]H, 3*n), make([]float32, n)
	strided := dtype.NewView(spread, 1, n, everyThird)
	if err := errors.Join(kernels.Narrow(narrow, wide), kernels.NarrowView(strided, dtype.Slice(wide)), kernels.WidenView(dtype.Slice(back), strided)); err != nil {
		t.Fatal(err)
	}
	for i, x := range wide {
		want := f.nearest(float64(x))
		if !f.same(narrow[i], want) || !f.same(f.round(x), want) || !sameNumber(float64(back[i]), f.decode(want)) || spread[3*i].Bits()|spread[3*i+2].Bits() != 0 {
			t.Fatalf("%v narrows to %v, %v and %v, want %v", x, narrow[i], f.round(x), spread[3*i:][:3], want)
		}
	}
	wantArgumentError(t, kernels.Widen(back, all), "lengths must be equal")
}

// checkArithmetic gives every value as a left operand some random right ones.
func (f format[H]) checkArithmetic(t *testing.T) {
	rng, left, right, dst := rand.New(rand.NewPCG(5, 6)), f.all(), f.all(), f.all()
	for _, o := range slices.Repeat(f.oracles(), 3) {
		for i := range right {
			right[i] = f.random(rng)
		}
		if err := kernels.Reduce(dst, left, right, o.op); err != nil {
			t.Fatal(err)
		}
		for i, got := range dst {
			if want := o.want(left[i], right[i]); !f.same(got, want) {
				t.Fatalf("%s(%v, %v) = %v, want %v", o.op.Name(), left[i], right[i], got, want)
			}
		}
	}
}

func TestHalves(t *testing.T) {
	type weight kernels.BFloat16
	kernels.EachISA(t, func(t *testing.T) {
		float16.checkConversions(t)
		bfloat16.checkConversions(t)
		float16.checkArithmetic(t)
		bfloat16.checkArithmetic(t)
		everyLane(t, kernels.Sum[weight](), weight(kernels.NewBFloat16(256)), weight(kernels.NewBFloat16(3)), weight(kernels.NewBFloat16(260)))
	})
}
