package fuzz

import (
	"errors"
	"slices"
	"testing"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

// CI reruns this with ALLFOLD_ISA=generic, with purego and on NEON.
func TestReduceView(t *testing.T) { testkit.Check(t, reduceProperty) }
func FuzzReduceView(f *testing.F) { testkit.Fuzz(f, reduceProperty) }

func composeSlices(dst, left, right []testkit.Affine) {
	for i := range dst {
		dst[i] = testkit.Compose(left[i], right[i])
	}
}

func someAffine(i int) testkit.Affine {
	return testkit.Affine{A: uint32(testkit.Scramble(i)) | 1, B: uint32(i)}
}

func reduceProperty(t testkit.Trial) {
	type loc = kernels.Loc[int16]
	switch t.Between(0, 7) {
	case 0:
		checkReduce(t, kernels.Sum[float64](), func(l, r float64) float64 { return l + r }, func(i int) float64 { return float64(testkit.Scramble(i)) / 7 })
	case 1:
		checkReduce(t, kernels.Prod[int8](), func(l, r int8) int8 { return l * r }, func(i int) int8 { return int8(testkit.Scramble(i)) })
	case 2:
		checkReduce(t, kernels.Min[uint16](), func(l, r uint16) uint16 { return min(l, r) }, func(i int) uint16 { return uint16(testkit.Scramble(i)) })
	case 3:
		checkReduce(t, kernels.Max[float32](), func(l, r float32) float32 { return max(l, r) }, func(i int) float32 { return float32(testkit.Scramble(i)) })
	case 4:
		checkReduce(t, kernels.Prod[complex64](), func(l, r complex64) complex64 { return l * r }, func(i int) complex64 { return complex(float32(testkit.Scramble(i)), float32(i)) })
	case 5:
		checkReduce(t, kernels.MinLoc[int16](), func(l, r loc) loc {
			if l.Value < r.Value || l.Value == r.Value && l.Index < r.Index {
				return l
			}
			return r
		}, func(i int) loc { return loc{Value: int16(testkit.Scramble(i) % 5), Index: i} })
	case 6:
		checkReduce(t, kernels.NewOp(kernels.Noncommutative, testkit.Compose), testkit.Compose, someAffine)
	case 7:
		checkReduce(t, kernels.NewSliceOp(kernels.Noncommutative, composeSlices), testkit.Compose, someAffine)
	}
}

// checkReduce compares all of three backing arrays, some of which may be one.
func checkReduce[T comparable](t testkit.Trial, op kernels.Op[T], combine func(l, r T) T, input func(i int) T) {
	views, room := drawMatching(t, 3)
	memory := testkit.Numbered(3*room, input)
	arrays, legal := [3]int{0, testkit.Pick(t, room, room, 0), testkit.Pick(t, 2*room, room, 0)}, distinct(views[0].indices())
	if t.Chance(4) { // it accumulates
		views[1], arrays[1] = views[0], 0
	}
	for i, v := range views {
		legal = legal && (arrays[i] != 0 || sharing(views[0].indices(), v.indices()) != dtype.Partial)
	}
	want := slices.Clone(memory)
	for i := 0; legal && i < len(views[0].indices()); i++ {
		want[views[0].indices()[i]] = combine(memory[arrays[1]+views[1].indices()[i]], memory[arrays[2]+views[2].indices()[i]])
	}
	operand := func(i int) dtype.View[T] { return view(memory[arrays[i]:][:room], views[i]) }
	err := kernels.ReduceView(operand(0), operand(1), operand(2), op)
	if legal == errors.Is(err, kernels.ErrArgument) || !slices.Equal(memory, want) {
		t.Fatalf("%s over %v in arrays %v: error %v\n got %v\nwant %v", op.Name(), views, arrays, err, memory, want)
	}
}
