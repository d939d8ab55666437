package fuzz

import (
	"errors"
	"math/bits"
	"slices"
	"testing"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

// CI reruns this on each instruction set.
func TestTotals(t *testing.T) { testkit.Check(t, totalProperty) }
func FuzzTotals(f *testing.F) { testkit.Fuzz(f, totalProperty) }

func totalProperty(t testkit.Trial) {
	switch t.Between(0, 4) {
	case 0:
		checkTotals(t, kernels.Sum[float64](), func(l, r float64) float64 { return l + r }, func(i int) float64 { return float64(testkit.Scramble(i)) / 7 })
	case 1:
		checkTotals(t, kernels.Sum[float32](), func(l, r float32) float32 { return l + r }, func(i int) float32 { return float32(testkit.Scramble(i)) / 7 })
	case 2:
		checkTotals(t, kernels.Xor[uint8](), func(l, r uint8) uint8 { return l ^ r }, func(i int) uint8 { return uint8(testkit.Scramble(i)) })
	case 3:
		checkTotals(t, kernels.NewOp(kernels.Noncommutative, testkit.Compose), testkit.Compose, someAffine)
	case 4:
		checkTotals(t, kernels.NewSliceOp(kernels.Noncommutative, composeSlices), testkit.Compose, someAffine)
	}
}

// documentedTotal follows kernels.Total's documentation, for up to 1,024 blocks. It overwrites x.
func documentedTotal[T any](x []T, order kernels.Order, combine func(l, r T) T) T {
	for n := len(x); n > 1; n = len(x) {
		cut := 1 << (bits.Len(uint(n-1)) - 1)
		switch {
		case order == kernels.Noncommutative:
			return combine(documentedTotal(x[:cut], order, combine), documentedTotal(x[cut:], order, combine))
		case n > 1024:
			x = testkit.Numbered((n+1023)/1024, func(i int) T { return documentedTotal(x[i*1024:min(n, i*1024+1024)], order, combine) })
			continue
		}
		width := min(cut, 64)
		for i := width; i < n; i++ {
			column := i % width
			if i >= n-n%width {
				column = i - (n - width)
			}
			x[column] = combine(x[column], x[i])
		}
		x = x[:width]
	}
	return x[0]
}

// checkTotals reads any view as a matrix, with a dst that may lie among its elements.
func checkTotals[T comparable](t testkit.Trial, op kernels.Op[T], combine func(l, r T) T, input func(i int) T) {
	views, room := drawMatching(t, 1)
	indices := views[0].indices()
	if len(indices) == 0 {
		return
	}
	results, byRow := t.Between(1, min(len(indices), 40)), t.Chance(2)
	for len(indices)%results != 0 {
		results--
	}
	memory, at := testkit.Numbered(room+results, input), testkit.Pick(t, room, room, t.Between(0, room))
	want, legal := slices.Clone(memory), sharing(indices, testkit.Numbered(results, func(i int) int { return at + i })) == dtype.Disjoint
	for r, length := 0, len(indices)/results; legal && r < results; r++ {
		want[at+r] = documentedTotal(testkit.Numbered(length, func(i int) T {
			if byRow {
				return memory[indices[r*length+i]]
			}
			return memory[indices[i*results+r]]
		}), op.Order(), combine)
	}
	totals := kernels.TotalColumns[T]
	if byRow {
		totals = kernels.TotalRows[T]
	}
	if err := totals(memory[at:][:results], view(memory, views[0]), op); legal == errors.Is(err, kernels.ErrArgument) || !slices.Equal(memory, want) {
		t.Fatalf("%s over %v, %d results at %d, by row %v: error %v\n got %v\nwant %v", op.Name(), views[0], results, at, byRow, err, memory, want)
	}
}
