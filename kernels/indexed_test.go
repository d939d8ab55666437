package kernels_test

import (
	"slices"
	"testing"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

func checkIndexedSum[T int16 | int32 | int64 | uint64 | float32 | float64](t *testing.T) {
	const n, room = 101, 307
	lists := [][]int{make([]int, n), make([]int, n), make([]int, n)}
	for i := range n {
		lists[0][i], lists[1][i], lists[2][i] = i, (i*37+200)%room, (i*i+5)%room
	}
	for _, to := range lists[:2] {
		for _, from := range lists {
			dst, x := make([]T, room), make([]T, room)
			for i := range room {
				dst[i], x[i] = T(i)/3, T(1000-7*i)/5
			}
			want := slices.Clone(dst)
			for i := 1; i < n; i++ {
				want[to[i]] += x[from[i]]
			}
			view := func(data []T, list []int) dtype.View[T] {
				return dtype.NewView(data, 0, 1, dtype.Indexed(slices.Repeat([]int{1}, n), list, dtype.Elem())).Sub(1, n)
			}
			if err := kernels.ReduceView(view(dst, to), view(dst, to), view(x, from), kernels.Sum[T]()); err != nil || !slices.Equal(dst, want) {
				t.Errorf("%T: got %v, %v; want %v", dst, dst, err, want)
			}
		}
	}
}

func TestSumOverIndexLists(t *testing.T) {
	for _, check := range []func(*testing.T){
		checkIndexedSum[int16], checkIndexedSum[int32], checkIndexedSum[int64], checkIndexedSum[uint64], checkIndexedSum[float32], checkIndexedSum[float64],
	} {
		check(t)
	}
}
