package kernels_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// TestEveryKernel runs each kernel of the best instruction set. It is short enough for an emulator of a whole machine.
func TestEveryKernel(t *testing.T) {
	t.Log("on", kernels.ISA())
	for _, s := range subjects() {
		t.Run(s.name(), s.checkEveryKernel)
	}
	checkDot[float32](t)
	checkDot[float64](t)
	rng, x := rand.New(rand.NewPCG(21, 22)), make([]float64, 100)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	wantExact(t, rng, x, trueSum(x))
	float16.checkRoundTrip(t)
	bfloat16.checkRoundTrip(t)
}

// checkEveryKernel passes through the long and the masked loops of each kernel, and both kinds of Totals.
func (o oracle[T]) checkEveryKernel(t *testing.T) {
	rng, size := rand.New(rand.NewPCG(23, 24)), len(bytesOf(make([]T, 1)))
	n := 1100/size + 3
	left, right, want := make([]T, n), make([]T, n), make([]T, n)
	for i := range want {
		left[i], right[i] = o.random(rng), o.random(rng)
		want[i] = o.want(left[i], right[i])
	}
	got := make([]T, n+1)[1:] // not aligned
	if err := kernels.Reduce(got, left, right, o.op); err != nil || !slices.EqualFunc(got, want, o.same) {
		t.Fatalf("error %v\n got %v\nwant %v", err, got, want)
	}
	for _, s := range []spread{{0, 1, 2}, {0, 1, 3}, {n - 9, 7, -9}} {
		count := (n - 9) / max(s.stride, -s.stride)
		clear(got)
		err := kernels.ReduceView(viewOf(got, s, count), viewOf(left, s, count), viewOf(right, s, count), o.op)
		for i := range count * s.block {
			if at := s.index(i); err != nil || !o.same(got[at], want[at]) {
				t.Fatalf("%+v: element %d is %v, %v; want %v", s, i, got[at], err, want[at])
			}
		}
	}
	identity, _ := kernels.Total(nil, o.op)
	for _, length := range []int{3, 13, 200} {
		x, at := slices.Repeat([]T{identity}, 5*length), rng.IntN(5*length)
		x[at] = left[0]
		if err := kernels.TotalRows(got[:5], dtype.Slice(x), o.op); err != nil || !o.same(got[at/length], o.total(x[at/length*length:][:length])) {
			t.Fatalf("rows of %d, with %v at %d: got %v, %v", length, x[at], at, got[:5], err)
		}
	}
}

// Bochs 2.7 rounds some ties wrongly when it narrows to Float16, so these results need no rounding.
func (o halfOracle[H]) checkEveryKernel(t *testing.T) {
	o.oracle.random = func(rng *rand.Rand) H { return o.round(float32(rng.IntN(15) + 1)) }
	o.oracle.checkEveryKernel(t)
}

func (f format[H]) checkRoundTrip(t *testing.T) {
	x, wide, back := f.all()[0x3b00:][:303], make([]float32, 303), make([]H, 303)
	if err := errors.Join(kernels.Widen(wide, x), kernels.Narrow(back, wide)); err != nil || !slices.Equal(back, x) || float64(wide[302]) != f.decode(x[302]) {
		t.Errorf("%v became %v and %v, %v", x, wide, back, err)
	}
}
