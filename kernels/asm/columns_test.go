package asm

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/allfold/allfold/internal/testkit"
)

// sumOfColumns is the model of one lane.
func sumOfColumns[T float | uint32 | uint64](terms []T, columns, rows, missing int) T {
	sums := slices.Clone(terms[:columns])
	for i := columns; i < len(terms); i++ {
		if i < rows*columns {
			sums[i%columns] += terms[i]
		} else {
			sums[missing+i%columns] += terms[i]
		}
	}
	for w := columns / 2; w > 0; w /= 2 {
		for i := range w {
			sums[i] += sums[w+i]
		}
	}
	return sums[0]
}

func checkColumns[T float | uint32 | uint64](t *testing.T, k Kind) {
	size := int(unsafe.Sizeof(T(0)))
	dsts, xs := newArena(t), arena(testkit.Guarded(t, 8*arenaBytes))
	check := func(t *testing.T, kernel Columns, r *rand.Rand, n, columns, missing int) {
		rows, step, gap := 1+r.IntN(3), n+r.IntN(3), r.IntN(3)
		var starts []int
		for i := range (rows+1)*columns - missing {
			starts = append(starts, i*step+i/(rows*columns)*gap)
		}
		x, want := make([]T, starts[len(starts)-1]+n), make([]T, n)
		for i := range x {
			x[i] = T(r.Uint64()) / 3
		}
		for lane := range want {
			var terms []T
			for _, start := range starts {
				terms = append(terms, x[start+lane])
			}
			want[lane] = sumOfColumns(terms, columns, rows, missing)
		}
		for _, turn := range turns(n) {
			in, inIntact := place(xs, x, turn)
			run := func(got []T, intact func() bool) {
				kernel(pointer(got), pointer(in), n, columns, rows, step*size, missing, (rows*columns*step+gap)*size)
				if !slices.Equal(got, want) || !intact() || !slices.Equal(in[n:], x[n:]) {
					t.Fatalf("n=%d, %d rows of %d, %d missing, turn %d: got %v, want %v and no other write", n, rows, columns, missing, turn, got, want)
				}
			}
			run(place(dsts, make([]T, n), turn))
			run(in[:n], inIntact)
		}
	}
	if got, want := len(SumColumns()[k]), len(Sum()[k].Assembly); got != want {
		t.Errorf("%T has assembly for %d instruction sets, want %d", T(0), got, want)
	}
	for isa, kernel := range SumColumns()[k] {
		if !runs[isa] {
			continue
		}
		t.Run(fmt.Sprintf("%T/%s", T(0), isa), func(t *testing.T) {
			source := rand.New(rand.NewPCG(1, 2))
			for _, n := range lengths() {
				for columns := 1; columns <= MostColumns; columns *= 2 {
					check(t, kernel, source, n, columns, columns)
					check(t, kernel, source, n, columns, source.IntN(columns))
				}
			}
		})
	}
}

func TestSumColumns(t *testing.T) {
	checkColumns[float32](t, Float32)
	checkColumns[float64](t, Float64)
	checkColumns[uint32](t, Uint32)
	checkColumns[uint64](t, Uint64)
}
