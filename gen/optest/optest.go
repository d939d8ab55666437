// Package optest is what the tests that opgen writes call.
package optest

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// Check is [CheckKernels], and if op says that it is commutative, fn must be, for
// floats up to rounding. Tests that earlier releases wrote call it.
func Check[T any](t testing.TB, op kernels.Op[T], fn func(left, right T) T, twin func(dst, left, right []T)) {
	t.Helper()
	check(t, op, fn, twin, op.Order() == kernels.Commutative)
}

// CheckKernels fails t unless op computes fn, at many lengths, contiguous and
// strided, apart and in place, and in totals. twin is op's portable loop.
func CheckKernels[T any](t testing.TB, op kernels.Op[T], fn func(left, right T) T, twin func(dst, left, right []T)) {
	t.Helper()
	check(t, op, fn, twin, false)
}

func check[T any](t testing.TB, op kernels.Op[T], fn func(left, right T) T, twin func(dst, left, right []T), commutes bool) {
	t.Helper()
	if err := op.Err(); err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for n := 0; n < 200; n += 1 + n/16*3 {
		for _, kind := range []inputs{counting, awkward, moderate} {
			left, right := draw[T](rng, n, kind, 0), draw[T](rng, n, kind, 1)
			want := make([]T, n)
			twin(want, left, right)
			for i, w := range want {
				l, r := left[i], right[i]
				// Where the compiler fuses a product with a sum, fn itself rounds differently.
				if got := fn(l, r); !same(got, w) && (!fuses || !hasFloats[T]() || kind == counting && !near(got, w)) {
					t.Fatalf("%s(%v, %v) is %v, but its function gives %v; run go generate", op.Name(), l, r, w, got)
				}
				if commutes && (kind != awkward || !hasFloats[T]()) && !near(fn(l, r), fn(r, l)) {
					t.Fatalf("%s is marked commutative, but gives %v for (%v, %v) and %v the other way round", op.Name(), fn(l, r), l, r, fn(r, l))
				}
			}
			checkKernels(t, op, want, left, right)
			checkTotals(t, op, twin, left)
		}
	}
	checkLong(t, op, twin, draw[T](rng, period, moderate, 0), draw[T](rng, period, moderate, 1))
	checkTotals(t, op, twin, slices.Repeat(draw[T](rng, period, moderate, 0), 33))
}

// checkTotals compares op with its twin, as one row and as several.
func checkTotals[T any](t testing.TB, op kernels.Op[T], twin func(dst, left, right []T), x []T) {
	t.Helper()
	for _, length := range []int{len(x), 2, 3, 4, 7, 15, 19, 64, 150} {
		if length == 0 || length > len(x) {
			continue
		}
		got, want := make([]T, len(x)/length), make([]T, len(x)/length)
		rows := dtype.Slice(x[:len(got)*length])
		err := errors.Join(kernels.TotalRows(got, rows, op), kernels.TotalRows(want, rows, kernels.NewSliceOp(op.Order(), twin)))
		if err != nil || !slices.EqualFunc(got, want, same) {
			t.Fatalf("%s on %s, totals of rows of %d: error %v\n got %v\nwant %v", op.Name(), kernels.ISA(), length, err, got, want)
		}
	}
}

// period is a prime, so that a misplaced element shows.
const period = 251

// checkLong reaches the loops for inputs that outgrow a cache.
func checkLong[T any](t testing.TB, op kernels.Op[T], twin func(dst, left, right []T), left, right []T) {
	t.Helper()
	want, times := make([]T, period), 1+300<<10/period/len(bytesOf(&left[0]))
	twin(want, left, right)
	dst := slices.Repeat(left, times)
	if err := kernels.Reduce(dst, dst, slices.Repeat(right, times), op); err != nil {
		t.Fatal(err)
	}
	for i, got := range dst {
		if !same(got, want[i%period]) {
			t.Fatalf("%s on %s: element %d of %d is %v, want %v", op.Name(), kernels.ISA(), i, len(dst), got, want[i%period])
		}
	}
}

func checkKernels[T any](t testing.TB, op kernels.Op[T], want, left, right []T) {
	t.Helper()
	n := len(want)
	for _, block := range []int{n, 1, 2, 3, 4, 9} {
		if n == 0 || n%block != 0 {
			continue
		}
		layout := dtype.Vector(n/block, block, -block-1, dtype.Elem())
		spread := func(elements []T) (memory []T, v dtype.View[T]) {
			memory = slices.Repeat(left[:1], layout.TrueExtent()+2)
			v = dtype.NewView(memory, 1-layout.TrueLB(), 1, layout)
			if err := dtype.Copy(v, dtype.Slice(elements)); err != nil {
				t.Fatal(err)
			}
			return memory, v
		}
		expected, _ := spread(want)
		for dst := range 3 { // in place of left, of right, and apart
			var memory [3][]T
			var views [3]dtype.View[T]
			for i, elements := range [][]T{left, right, right} {
				memory[i], views[i] = spread(elements)
			}
			if err := kernels.ReduceView(views[dst], views[0], views[1], op); err != nil || !slices.EqualFunc(memory[dst], expected, same) {
				t.Fatalf("%s on %s, %d elements in blocks of %d: error %v\n got %v\nwant %v", op.Name(), kernels.ISA(), n, block, err, memory[dst], expected)
			}
		}
	}
}
