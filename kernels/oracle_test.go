package kernels_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/exp/constraints"

	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

// An oracle is an op beside the Go that it must equal.
type oracle[T any] struct {
	op     kernels.Op[T]
	want   func(l, r T) T
	random func(*rand.Rand) T
	same   func(a, b T) bool // bit for bit, but all NaNs are alike
}

// A subject is an oracle of any element type.
type subject interface {
	name() string
	checkContiguous(*testing.T)
	checkLong(*testing.T)
	checkStrided(*testing.T)
	checkTotals(*testing.T)
	checkEveryKernel(*testing.T)
}

func (o oracle[T]) name() string { return o.op.Name() + "/" + reflect.TypeFor[T]().Name() }

type (
	meters float64
	flag   bool
)

func subjects() []subject {
	return slices.Concat(
		integers[int8](), integers[int16](), integers[int32](), integers[int64](), integers[int](),
		integers[uint8](), integers[uint16](), integers[uint32](), integers[uint64](), integers[uint](), integers[uintptr](),
		reals(randomFloat[float32]), reals(randomFloat[float64]), reals(randomFloat[meters]),
		complexes(func(re, im float32) complex64 { return complex(re, im) }),
		complexes(func(re, im float64) complex128 { return complex(re, im) }),
		float16.subjects(), bfloat16.subjects(),
		booleans[bool](), booleans[flag](),
	)
}

func eachSubject(t *testing.T, check func(subject, *testing.T)) {
	kernels.EachISA(t, func(t *testing.T) {
		for _, s := range subjects() {
			t.Run(s.name(), func(t *testing.T) { check(s, t) })
		}
	})
}

type ordered interface {
	constraints.Integer | constraints.Float
}

func sameNumber[T ordered](a, b T) bool {
	return a != a && b != b || a == b && math.Signbit(float64(a)) == math.Signbit(float64(b))
}

func randomInteger[T constraints.Integer](rng *rand.Rand) T {
	top := T(1) << (8*unsafe.Sizeof(T(0)) - 1)
	return []T{0, 1, ^T(0), top, top - 1, T(rng.IntN(4)), T(rng.Uint64()), T(rng.Uint64())}[rng.IntN(8)]
}

func randomFloat[T constraints.Float](rng *rand.Rand) T {
	special := []float64{0, 0, 1, math.NaN(), math.Inf(1), 1e-42, 5e-324, math.MaxFloat32, math.MaxFloat64}
	if rng.IntN(3) == 0 {
		return T(math.Copysign(special[rng.IntN(len(special))], rng.NormFloat64()))
	}
	return T(rng.NormFloat64() * 100)
}

func reals[T ordered](random func(*rand.Rand) T) []subject {
	return []subject{
		oracle[T]{kernels.Sum[T](), func(l, r T) T { return l + r }, random, sameNumber[T]},
		oracle[T]{kernels.Prod[T](), func(l, r T) T { return l * r }, random, sameNumber[T]},
		oracle[T]{kernels.Max[T](), func(l, r T) T { return max(l, r) }, random, sameNumber[T]},
		oracle[T]{kernels.Min[T](), func(l, r T) T { return min(l, r) }, random, sameNumber[T]},
		located(kernels.MaxLoc[T](), func(l, r T) T { return max(l, r) }, random, sameNumber[T]),
		located(kernels.MinLoc[T](), func(l, r T) T { return min(l, r) }, random, sameNumber[T]),
	}
}

func located[T any](op kernels.Op[kernels.Loc[T]], best func(l, r T) T, random func(*rand.Rand) T, same func(a, b T) bool) subject {
	return oracle[kernels.Loc[T]]{
		op: op,
		want: func(l, r kernels.Loc[T]) kernels.Loc[T] {
			winner := best(l.Value, r.Value)
			if same(l.Value, winner) && (!same(r.Value, winner) || l.Index < r.Index) {
				return l
			}
			return r
		},
		random: func(rng *rand.Rand) kernels.Loc[T] {
			return kernels.Loc[T]{Value: random(rng), Index: randomInteger[int](rng)}
		},
		same: func(a, b kernels.Loc[T]) bool { return same(a.Value, b.Value) && a.Index == b.Index },
	}
}

func integers[T constraints.Integer]() []subject {
	return append(reals(randomInteger[T]),
		oracle[T]{kernels.And[T](), func(l, r T) T { return l & r }, randomInteger[T], sameNumber[T]},
		oracle[T]{kernels.Or[T](), func(l, r T) T { return l | r }, randomInteger[T], sameNumber[T]},
		oracle[T]{kernels.Xor[T](), func(l, r T) T { return l ^ r }, randomInteger[T], sameNumber[T]},
	)
}

func complexes[F constraints.Float, C constraints.Complex](join func(re, im F) C) []subject {
	split := func(c C) (re, im F) { return F(real(complex128(c))), F(imag(complex128(c))) }
	random := func(rng *rand.Rand) C { return join(randomFloat[F](rng), randomFloat[F](rng)) }
	same := func(x, y C) bool {
		a, b := split(x)
		c, d := split(y)
		return sameNumber(a, c) && sameNumber(b, d)
	}
	product := func(l, r C) C {
		if unsafe.Sizeof(l) == 8 {
			return l * r // Go multiplies complex64 in float64, where fusing changes nothing
		}
		a, b := split(l)
		c, d := split(r)
		return join(F(a*c)-F(b*d), F(a*d)+F(b*c))
	}
	return []subject{
		oracle[C]{kernels.Sum[C](), func(l, r C) C { return l + r }, random, same},
		oracle[C]{kernels.Prod[C](), product, random, same},
	}
}

func booleans[T ~bool]() []subject {
	random := func(rng *rand.Rand) T { return rng.IntN(2) == 0 }
	same := func(a, b T) bool { return a == b }
	return []subject{
		oracle[T]{kernels.And[T](), func(l, r T) T { return l && r }, random, same},
		oracle[T]{kernels.Or[T](), func(l, r T) T { return l || r }, random, same},
		oracle[T]{kernels.Xor[T](), func(l, r T) T { return l != r }, random, same},
	}
}

// arena returns at least n random elements between guard pages. Their padding is random too.
func (o oracle[T]) arena(t *testing.T, rng *rand.Rand, n int) []T {
	elements := guardedElements[T](t, n)
	memory := bytesOf(elements)
	for i := range memory {
		memory[i] = byte(rng.Uint32())
	}
	for i := range elements {
		into, from := reflect.ValueOf(&elements[i]).Elem(), reflect.ValueOf(o.random(rng))
		if into.Kind() == reflect.Struct && into.NumField() == 2 {
			into.Field(0).Set(from.Field(0))
			into.Field(1).Set(from.Field(1))
		} else {
			into.Set(from)
		}
	}
	return elements
}

func guardedElements[T any](t *testing.T, n int) []T {
	size := int(unsafe.Sizeof(*new(T)))
	memory := testkit.Guarded(t, n*size)
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), len(memory)/size)
}

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
}
