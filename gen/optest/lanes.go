package optest

import (
	"math"
	"math/rand/v2"
	"reflect"
	"unsafe"
)

// inputs is a kind of test data.
type inputs int

const (
	counting inputs = iota // 1 to 4: many ties, and exact arithmetic
	awkward                // zeros, extremes, NaN
	moderate               // both signs; no float of one operand cancels one of the other
)

// fuses reports whether this compiler computes x*y+z with one rounding.
var fuses = multiplyAdd(1+0x1p-30, 1-0x1p-30, -1) != 0

//go:noinline
func multiplyAdd(x, y, z float64) float64 { return x*y + z }

// lanes returns the numbers in *x, settable even where its fields are unexported.
func lanes[T any](x *T) (all []reflect.Value) {
	t := reflect.TypeFor[T]()
	switch t.Kind() {
	case reflect.Struct:
		t = t.Field(0).Type
	case reflect.Array:
		t = t.Elem()
	}
	for at := uintptr(0); at < unsafe.Sizeof(*x); at += t.Size() {
		all = append(all, reflect.NewAt(t, unsafe.Add(unsafe.Pointer(x), at)).Elem())
	}
	return all
}

func isFloat[T any]() bool { return lanes(new(T))[0].CanFloat() }

func draw[T any](rng *rand.Rand, n int, kind inputs, side int) []T {
	elements := make([]T, n)
	for i := range elements {
		for _, lane := range lanes(&elements[i]) {
			bits := uint64(1 + rng.IntN(4))
			x, top := float64(bits), uint64(1)<<(lane.Type().Bits()-1)
			switch kind {
			case awkward:
				bits = []uint64{0, 0, 1, top, top - 1, math.MaxUint64, rng.Uint64()}[rng.IntN(7)]
				x = math.Copysign([]float64{0, 0, 1, math.NaN(), math.Inf(1), 1e-40, 3e38, rng.Float64()}[rng.IntN(8)], rng.NormFloat64())
			case moderate:
				bits, x = rng.Uint64(), math.Ldexp(float64(2*rng.IntN(256)-255), -5-side)
			}
			switch {
			case lane.CanFloat():
				lane.SetFloat(x)
			case lane.CanInt():
				lane.SetInt(int64(bits))
			default:
				lane.SetUint(bits)
			}
		}
	}
	return elements
}

func compare[T any](a, b T, floatsAgree func(x, y float64) bool) bool {
	others := lanes(&b)
	for i, lane := range lanes(&a) {
		switch {
		case !lane.CanFloat():
			if !lane.Equal(others[i]) {
				return false
			}
		case math.IsNaN(lane.Float()) && math.IsNaN(others[i].Float()):
		case !floatsAgree(lane.Float(), others[i].Float()):
			return false
		}
	}
	return true
}

func bytesOf[T any](x *T) string { return unsafe.String((*byte)(unsafe.Pointer(x)), unsafe.Sizeof(*x)) }

func same[T any](a, b T) bool { return bytesOf(&a) == bytesOf(&b) || sameButForNaN(a, b) }

func sameButForNaN[T any](a, b T) bool {
	return compare(a, b, func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) })
}

func near[T any](a, b T) bool {
	return compare(a, b, func(x, y float64) bool { return x == y || math.Abs(x-y) <= 1e-3*max(1, min(math.Abs(x), math.Abs(y))) })
}
