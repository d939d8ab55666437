package kernels_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/exp/constraints"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

// grouped spells out the grouping that Total documents.
func grouped[T any](x []T, order kernels.Order, op func(l, r T) T) T {
	n, h := len(x), 1
	for 2*h < n {
		h *= 2
	}
	var parts []T
	switch {
	case n == 1:
		return x[0]
	case order == kernels.Noncommutative:
		return op(grouped(x[:h], order, op), grouped(x[h:], order, op))
	case n > 1024:
		unit := 1024
		for (n-1)/unit >= 1024 {
			unit *= 1024
		}
		for block := range slices.Chunk(x, unit) {
			parts = append(parts, grouped(block, order, op))
		}
	default:
		parts = slices.Clone(x[:min(h, 64)])
		for row := range slices.Chunk(x[len(parts):], len(parts)) {
			for i, value := range row {
				column := len(parts) - len(row) + i
				parts[column] = op(parts[column], value)
			}
		}
	}
	return grouped(parts, order, op)
}

func (o oracle[T]) grouped(x []T) T { return grouped(x, o.op.Order(), o.want) }

func (o oracle[T]) total(x []T) T {
	if value := reflect.ValueOf(x[0]); o.op.Name() == "Prod" && (value.CanFloat() || value.CanComplex()) {
		return unboundedProduct(x)
	}
	return o.grouped(x)
}

func TestTotalsOfBuiltins(t *testing.T) { eachSubject(t, subject.checkTotals) }

func (o oracle[T]) checkTotals(t *testing.T) { o.checkTotalsAgainst(t, o.total) }

// checkTotalsAgainst uses awkward values. Many of them make a NaN or a zero, so long inputs are the identity but for a few.
func (o oracle[T]) checkTotalsAgainst(t *testing.T, total func([]T) T) {
	rng := rand.New(rand.NewPCG(5, 6))
	x := o.arena(t, rng, 2*1024+1)
	for _, length := range []int{1, 2, 3, 4, 5, 7, 8, 16, 33} {
		o.checkShape(t, rng, x, total, 1+rng.IntN(11), length)
	}
	identity, err := kernels.Total(nil, o.op)
	if err != nil {
		t.Fatal(err)
	}
	for i, value := range x {
		if x[i] = identity; !o.same(o.want(identity, value), value) && !strings.HasPrefix(o.name(), "Sum/") && !strings.HasPrefix(o.name(), "Prod/complex") {
			t.Fatalf("%v is no identity for %v", identity, value) // +0 is none for -0, nor 1+0i for an infinity
		}
	}
	for _, n := range []int{6, 11, 32, 47, 64, 65, 128, 511, 1000, 1024, 1025, len(x)} {
		for trial := 0; trial < 8 && (trial < 2 || !testing.Short()); trial++ {
			part, places := x[trial%2*(len(x)-n):][:n], []int{rng.IntN(n), []int{0, n - 1, rng.IntN(n)}[trial%3]}
			for _, i := range places {
				part[i] = o.random(rng)
			}
			if got, err := kernels.Total(part, o.op); err != nil || !o.same(got, total(part)) {
				t.Fatalf("%d elements, with values at %v: got %v, %v; want %v", n, places, got, err, total(part))
			}
			part[places[0]], part[places[1]] = identity, identity
		}
	}
}

// checkShape totals a matrix by rows and by columns, in each kind of layout, against a guard page.
func (o oracle[T]) checkShape(t *testing.T, rng *rand.Rand, arena []T, total func([]T) T, rows, length int) {
	t.Helper()
	n := rows * length
	for _, block := range []int{n, 1, length, rows} {
		if n/block*(block+3) > len(arena) {
			continue
		}
		s := newSpread(rng, len(arena), n/block, block)
		byRow, byColumn := make([][]T, rows), make([][]T, length)
		for i := range n {
			byRow[i/length] = append(byRow[i/length], arena[s.index(i)])
			byColumn[i%length] = append(byColumn[i%length], arena[s.index(i)])
		}
		all := slices.Concat(byRow...)
		x, got := viewOf(arena, s, n/block), make([]T, rows+length+1)
		var err error
		got[rows+length], err = kernels.TotalView(x, o.op)
		if err := errors.Join(err, kernels.TotalColumns(got[rows:][:length], x, o.op), kernels.TotalRows(got[:rows], x, o.op)); err != nil {
			t.Fatal(err)
		}
		for i, line := range slices.Concat(byRow, byColumn, [][]T{all}) {
			if want := total(line); !o.same(got[i], want) {
				t.Fatalf("%d rows of %d in %+v: result %d of the rows, columns and whole is %v, want %v", rows, length, s, i, got[i], want)
			}
		}
	}
}

// checkGrouping takes values that stay finite, so that any other grouping shows.
func (o oracle[T]) checkGrouping(t *testing.T, total func([]T) T) {
	rng := rand.New(rand.NewPCG(7, 8))
	x := o.arena(t, rng, 50_000)
	for n := 1; n <= len(x); n += 1 + n/80*(n/3+1) {
		for _, n := range []int{n, 1 << (n % 15)} {
			part := x[[]int{0, len(x) - n, rng.IntN(len(x) - n + 1)}[n%3]:][:n]
			if got, err := kernels.Total(part, o.op); err != nil || !o.same(got, total(part)) {
				t.Fatalf("%d elements: got %v, %v; want %v", n, got, err, total(part))
			}
		}
	}
	shapes := [][2]int{{4100, 3}, {2, 4097}, {65, 2}, {3, 1100}, {70, 128}, {17, 600}, {1100, 7}}
	for length := 1; length <= 17; length++ {
		shapes = append(shapes, [2]int{length + 15, length})
	}
	for i, shape := range shapes {
		if !testing.Short() || i%3 == 0 {
			o.checkShape(t, rng, x, total, shape[0], shape[1])
		}
	}
}

func groupingOf[T any](o oracle[T]) func(*testing.T) {
	return func(t *testing.T) { o.checkGrouping(t, o.grouped) }
}

func floatGrouping[T constraints.Float](t *testing.T) {
	normal, nearOne := func(rng *rand.Rand) T { return T(rng.NormFloat64()) }, func(rng *rand.Rand) T { return T(1 + rng.NormFloat64()/100) }
	t.Run("Sum", groupingOf(oracle[T]{kernels.Sum[T](), func(l, r T) T { return l + r }, normal, sameNumber[T]}))
	t.Run("Prod", groupingOf(oracle[T]{kernels.Prod[T](), func(l, r T) T { return l * r }, nearOne, sameNumber[T]}))
}

func equal[T comparable](a, b T) bool { return a == b }

func TestGrouping(t *testing.T) {
	kernels.EachISA(t, func(t *testing.T) {
		floatGrouping[float32](t)
		floatGrouping[float64](t)
		t.Run("bytes", groupingOf(oracle[uint8]{kernels.Sum[uint8](), func(l, r uint8) uint8 { return l + r }, randomInteger[uint8], equal[uint8]}))
		t.Run("complex64", groupingOf(oracle[complex64]{kernels.Sum[complex64](), func(l, r complex64) complex64 { return l + r },
			func(rng *rand.Rand) complex64 { return complex(rng.Float32(), rng.Float32()) }, equal[complex64]}))
		t.Run("complex128", groupingOf(oracle[complex128]{kernels.Sum[complex128](), func(l, r complex128) complex128 { return l + r },
			func(rng *rand.Rand) complex128 { return complex(rng.Float64(), rng.Float64()) }, equal[complex128]}))
		t.Run("halves", func(t *testing.T) {
			o := float16.subjects()[0].(halfOracle[kernels.Float16])
			o.oracle.random = func(rng *rand.Rand) kernels.Float16 { return kernels.NewFloat16(float32(rng.NormFloat64())) }
			o.checkGrouping(t, o.total)
		})
	})
}

// The op is neither associative nor commutative, so it shows every exchange of operands.
func TestGroupingOfUsersOps(t *testing.T) {
	mix := func(l, r uint64) uint64 { return (l^l>>29)*0x9e3779b97f4a7c15 + r*r + r>>7 }
	mixSlices := func(dst, left, right []uint64) {
		for i := range dst {
			dst[i] = mix(left[i], right[i])
		}
	}
	for _, order := range []kernels.Order{kernels.Commutative, kernels.Noncommutative} {
		for _, op := range []kernels.Op[uint64]{kernels.NewOp(order, mix), kernels.NewSliceOp(order, mixSlices)} {
			t.Run(order.String(), groupingOf(oracle[uint64]{op, mix, (*rand.Rand).Uint64, equal[uint64]}))
		}
		for _, blocks := range []int{127, 130} { // more than a row of them
			x := testkit.Numbered(blocks*1024+5, func(i int) uint64 { return uint64(i) })
			wantTotal(t, x, kernels.NewOp(order, mix), grouped(x, order, mix))
		}
	}
}

func TestGroupingOfMillions(t *testing.T) {
	if testing.Short() {
		t.Skip("it is long")
	}
	rng, x, ones := rand.New(rand.NewPCG(1, 1)), make([]float32, 2<<20+70_001), slices.Repeat([]float32{1}, 2<<20+70_001)
	for i := range x {
		x[i] = float32(rng.NormFloat64())
	}
	want := grouped(x, kernels.Commutative, func(l, r float32) float32 { return l + r })
	kernels.EachISA(t, func(t *testing.T) {
		wantTotal(t, x, kernels.Sum[float32](), want)
		if got, err := kernels.Dot(x, ones); got != want || err != nil {
			t.Errorf("Dot is %v, %v; want %v", got, err, want)
		}
	})
}

func TestTotalsOfOddElements(t *testing.T) {
	words := make([]string, 1000)
	for i := range words {
		words[i] = strconv.Itoa(i)
	}
	if got, err := kernels.Total(words, kernels.NewOp(kernels.Noncommutative, func(l, r string) string { return l + r })); err != nil || got != strings.Join(words, "") {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := kernels.Total(make([]struct{}, math.MaxInt), kernels.NewOp(0, func(l, _ struct{}) struct{} { return l })); err != nil {
		t.Error(err)
	}
	type large [600]int64 // more than a tile
	x, sums := make([]large, 24), make([]large, 3)
	for i := range x {
		x[i][599] = int64(i)
	}
	for _, order := range []kernels.Order{kernels.Commutative, kernels.Noncommutative} {
		add := kernels.NewOp(order, func(l, r large) large { l[599] += r[599]; return l })
		if err := kernels.TotalRows(sums, dtype.Slice(x), add); err != nil || sums[2][599] != 156 {
			t.Errorf("got %v, %v", sums[2][599], err)
		}
		if err := kernels.TotalColumns(sums, dtype.Slice(x), add); err != nil || sums[2][599] != 100 {
			t.Errorf("got %v, %v", sums[2][599], err)
		}
	}
}

func wantTotal[T comparable](t *testing.T, x []T, op kernels.Op[T], want T) {
	t.Helper()
	if got, err := kernels.Total(x, op); got != want || err != nil {
		t.Errorf("%s of %d elements is %v, %v; want %v", op.Name(), len(x), got, err, want)
	}
}

func TestKnownTotals(t *testing.T) {
	wantTotal(t, nil, kernels.Sum[float64](), 0)
	wantTotal(t, nil, kernels.Prod[complex64](), 1)
	wantTotal(t, nil, kernels.Prod[kernels.BFloat16](), kernels.NewBFloat16(1))
	wantTotal(t, nil, kernels.Max[int16](), math.MinInt16)
	wantTotal(t, nil, kernels.Min[float32]().Named("least"), float32(math.Inf(1)))
	wantTotal(t, nil, kernels.And[flag](), true)
	wantTotal(t, nil, kernels.MinLoc[uint8](), kernels.Loc[uint8]{Value: 255, Index: math.MaxInt})
	wantTotal(t, nil, kernels.SumExact(), kernels.Exact{})
	// A serial loop would lose nearly every fraction, and half precision every 1 that meets the 256.
	wantTotal(t, slices.Repeat([]float32{1 + 0x1p-16}, 1<<20), kernels.Sum[float32](), 1<<20+16)
	wantTotal(t, append(slices.Repeat([]kernels.BFloat16{kernels.NewBFloat16(1)}, 6), kernels.NewBFloat16(256)), kernels.Sum[kernels.BFloat16](), kernels.NewBFloat16(262))

	ones := []int64{7, 7}
	if err := kernels.TotalRows(ones, dtype.View[int64]{}, kernels.Prod[int64]()); err != nil || !slices.Equal(ones, []int64{1, 1}) {
		t.Errorf("empty rows gave %v, %v", ones, err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestBadTotalsWriteNothing(t *testing.T) {
	s, other, sum := ramp(9, 1), dtype.Slice(ramp(8, 2)), kernels.Sum[int64]()
	mine, bad := kernels.NewOp(kernels.Commutative, func(l, r int64) int64 { return l + r }), dtype.NewView(s, 0, 10, dtype.Elem())
	for _, totals := range []func([]int64, dtype.View[int64], kernels.Op[int64]) error{kernels.TotalRows[int64], kernels.TotalColumns[int64]} {
		wantArgumentError(t, totals(s[:3], other, sum), "x has 8 elements, which is not a multiple of the 3 of dst")
		wantArgumentError(t, totals(nil, other, sum), "of the 0 of dst")
		wantArgumentError(t, totals(s[7:], dtype.Slice(s[:8]), sum), "dst overlaps x")
		wantArgumentError(t, totals(s, dtype.Slice(s), sum), "dst overlaps x")
		wantArgumentError(t, totals(s, dtype.View[int64]{}, mine), "x is empty")
		wantArgumentError(t, totals(s[:1], bad, sum), "NewView")
		wantArgumentError(t, totals(s[:2], other, kernels.Op[int64]{}), "zero Op")
	}
	wantArgumentError(t, errorOf(kernels.Total(nil, mine)), "x is empty")
	wantArgumentError(t, errorOf(kernels.Total(s, kernels.Op[int64]{})), "zero Op")
	wantArgumentError(t, errorOf(kernels.TotalView(bad, sum)), "NewView")
	wantArgumentError(t, errorOf(kernels.ArgMax[int8](nil)), "x is empty")
	wantArgumentError(t, errorOf(kernels.Dot([]float32{1, 2}, []float32{3})), "x has 2 elements and y 1")
	if !slices.Equal(s, ramp(9, 1)) {
		t.Errorf("dst became %v", s)
	}
}

func TestTotalsDoNotAllocate(t *testing.T) {
	x, halves, dst, sum := make([]float64, 9000), make([]kernels.Float16, 3000), make([]float64, 30), kernels.Sum[float64]()
	blocks := dtype.NewView(x, 0, 1, dtype.Vector(900, 3, 7, dtype.Elem()))
	huge := slices.Repeat([]float32{1e30}, 2000)
	allocs := testing.AllocsPerRun(20, func() {
		var e kernels.Exact
		e.Add(1, 2)
		e.Add(x...)
		if err := errors.Join(errorOf(kernels.Total(x, sum)), errorOf(kernels.Total(halves, kernels.Max[kernels.Float16]())), errorOf(kernels.TotalView(blocks, sum)),
			kernels.TotalRows(dst, blocks, sum), kernels.TotalColumns(dst, dtype.Slice(x), sum), errorOf(kernels.ArgMin(x)), errorOf(kernels.Dot(x, x)),
			errorOf(kernels.Total(x, kernels.Prod[float64]())), errorOf(kernels.Total(huge, kernels.Prod[float32]())),
			e.AddView(blocks), e.AddProducts(x, x)); err != nil || e.Float64() != 3 {
			t.Fatal(err)
		}
	})
	if allocs != 0 && !kernels.RaceEnabled {
		t.Errorf("%v allocations a call", allocs)
	}
}

// Only built-in code gets the arguments of these calls, so they can stay on the stack.
func TestArraysDoNotEscape(t *testing.T) {
	allocs := testing.AllocsPerRun(20, func() {
		x, wide, halves := [40]float64{7: 3}, [40]float32{}, [40]kernels.Float16{}
		var e kernels.Exact
		e.Add(x[:]...)
		dot, _ := kernels.Dot(x[:], x[:])
		greatest, _ := kernels.ArgMax(x[:])
		err := errors.Join(e.AddProducts(x[:], x[:]), kernels.Widen(wide[:], halves[:]), kernels.Narrow(halves[:], wide[:]))
		if err != nil || dot != 9 || greatest.Index != 7 || e.Float64() != 12 {
			t.Fatal(dot, greatest, e.Float64(), err)
		}
	})
	if allocs != 0 && !kernels.RaceEnabled {
		t.Errorf("%v allocations a call", allocs)
	}
}
