package fuzz

import (
	"errors"
	"math"
	"math/big"
	"testing"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
)

func TestExtremeArguments(t *testing.T) { testkit.Check(t, extremeProperty) }
func FuzzExtremeArguments(f *testing.F) { testkit.Fuzz(f, extremeProperty) }

// exact is a layout's size and bounds in integers that cannot overflow.
type exact struct{ size, lb, ub, lo, hi *big.Int }

func wide(x int) *big.Int              { return big.NewInt(int64(x)) }
func plus(a, b *big.Int) *big.Int      { return new(big.Int).Add(a, b) }
func minus(a, b *big.Int) *big.Int     { return new(big.Int).Sub(a, b) }
func times(a *big.Int, b int) *big.Int { return new(big.Int).Mul(a, wide(b)) }

func (e exact) extent() *big.Int { return minus(e.ub, e.lb) }

func (e exact) repeat(count int, stride *big.Int) exact {
	if reach := times(stride, count-1); reach.Sign() < 0 {
		e.lb, e.lo = plus(e.lb, reach), plus(e.lo, reach)
	} else {
		e.ub, e.hi = plus(e.ub, reach), plus(e.hi, reach)
	}
	e.size = times(e.size, count)
	return e
}

func (e exact) shift(by *big.Int) exact {
	return exact{e.size, plus(e.lb, by), plus(e.ub, by), plus(e.lo, by), plus(e.hi, by)}
}

// extremeProperty wants the exact bounds or an error, and an error only near the limits of an int.
func extremeProperty(t testkit.Trial) {
	extreme := func() int {
		return testkit.Pick(t, 1, 1, 2, 5, 1<<15, math.MaxInt32, math.MaxInt/4, math.MaxInt/2+1, math.MaxInt) - t.Between(0, 1)
	}
	signed := func() int { return testkit.Pick(t, extreme(), ^extreme()) }
	l, e := dtype.Elem(), exact{wide(1), wide(0), wide(1), wide(0), wide(1)}
	large := false
	note := func(e exact) exact {
		for _, x := range []*big.Int{e.size, e.lb, e.ub, e.lo, e.hi} {
			large = large || x.CmpAbs(wide(math.MaxInt/4)) > 0
		}
		return e
	}
	for range t.Between(1, 4) {
		a, b, c := max(1, extreme()), max(1, extreme()), signed()
		block := func() exact { return note(e.repeat(a, e.extent())) }
		switch t.Between(0, 6) {
		case 0:
			l, e = dtype.Contiguous(a, l), block()
		case 1:
			l, e = dtype.Vector(b, a, c, l), block().repeat(b, times(e.extent(), c))
		case 2:
			l, e = dtype.HVector(b, a, c, l), block().repeat(b, wide(c))
		case 3:
			l, e = dtype.Indexed([]int{a, 0}, []int{c, signed()}, l), block().shift(times(e.extent(), c))
		case 4:
			l, e = dtype.Struct([]int{a}, []int{c}, []dtype.Layout{l}), block().shift(wide(c))
		case 5:
			a, b = min(a, b), max(a, b)
			whole := times(e.extent(), b)
			l, e = dtype.Subarray([]int{b}, []int{a}, []int{b - a}, l), block().shift(times(e.extent(), b-a))
			e.lb, e.ub = wide(0), whole
		case 6:
			extent := signed()
			l, e.lb, e.ub = dtype.Resized(l, c, extent), wide(c), plus(wide(c), wide(extent))
		}
		if note(e); l.Err() != nil {
			if !large || !errors.Is(l.Err(), dtype.ErrArgument) {
				t.Fatalf("got %v, want %v", l, e)
			}
			return
		}
		for i, want := range []*big.Int{e.size, e.lb, e.extent(), e.lo, minus(e.hi, e.lo)} {
			if want.Cmp(wide(boundsOf(l)[i])) != 0 {
				t.Fatalf("got %v, want %v", l, e)
			}
		}
	}

	data, origin, count := testkit.Numbered(64, testkit.Identity), testkit.Pick(t, t.Between(0, 64), signed()), max(1, extreme())
	e = e.repeat(count, e.extent()).shift(wide(origin))
	v := dtype.NewView(data, origin, count, l)
	fits := e.lo.Sign() >= 0 && e.hi.Cmp(wide(len(data))) <= 0 && e.size.Cmp(wide(math.MaxInt)) <= 0
	if fits != (v.Err() == nil) {
		t.Fatalf("%d of %v at %d: fits is %v, but the error %v", count, l, origin, fits, v.Err())
	}
	if last := make([]int, 1); fits && (dtype.Copy(dtype.Slice(last), v.Sub(v.Len()-1, v.Len())) != nil || v.Len() > 64 && v.Writable() == nil) {
		t.Fatalf("%d of %v at %d: cannot be read, or can be written", count, l, origin)
	}
}
