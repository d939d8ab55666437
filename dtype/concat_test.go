package dtype_test

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"weak"

	"github.com/allfold/allfold/dtype"
)

// tensors returns separate allocations that together count from first.
func tensors(first int, lens ...int) (views []dtype.View[int]) {
	for _, n := range lens {
		views, first = append(views, dtype.Slice(indices(first, first+n))), first+n
	}
	return views
}

func TestConcatOfSeparateAllocations(t *testing.T) {
	dst, src := dtype.Concat(tensors(0, 5, 0, 1, 994)...), dtype.Concat(tensors(7, 300, 700)...)
	if err := dtype.Copy(dst, src); err != nil || !slices.Equal(pack(t, dst), indices(7, 1007)) {
		t.Errorf("got %v, %v", pack(t, dst), err)
	}
	if within, ok := src.Sub(300, 303).Contiguous(); !ok || !slices.Equal(within, []int{307, 308, 309}) {
		t.Errorf("a part of one view is %v, contiguous: %v", within, ok)
	}
	if allocs := testing.AllocsPerRun(3, func() { dtype.Copy(dst.Sub(2, 900), src.Sub(100, 998)) }); allocs > 0 {
		t.Errorf("%v allocations a call", allocs)
	}
}

func TestConcatOfSlicesPacksAndUnpacks(t *testing.T) {
	all := dtype.Concat(tensors(3, 5, 1, 700, 2)...)
	if got := pack(t, all); !slices.Equal(got, indices(3, 711)) {
		t.Errorf("packed %v", got)
	}
	if err := dtype.Copy(all, dtype.Slice(indices(50, 758))); err != nil || !slices.Equal(pack(t, all.Sub(1, 708)), indices(51, 758)) {
		t.Errorf("unpacked %v, %v", pack(t, all), err)
	}
}

func TestConcatKeepsOnlyItsOwnViewsAlive(t *testing.T) {
	var alive []weak.Pointer[int]
	concat := func() dtype.View[int] {
		a, b := indices(0, 100), indices(100, 300)
		alive = append(alive, weak.Make(&a[0]), weak.Make(&b[0]))
		return dtype.Concat(dtype.Slice(a), dtype.Slice(b))
	}
	kept := concat()
	if dtype.Overlap(kept, concat()) != dtype.Disjoint {
		t.Error("separate allocations overlap")
	}
	runtime.GC()
	for i, p := range alive {
		if (p.Value() != nil) != (i < 2) {
			t.Errorf("allocation %d is alive: %v", i, i >= 2)
		}
	}
	if got := pack(t, kept); !slices.Equal(got, indices(0, 300)) {
		t.Errorf("got %v", got)
	}
}

func TestErrorsSayWhere(t *testing.T) {
	const n = 1 << 16
	data, shuffled := indices(0, 2*n), make([]int, n)
	for i := range shuffled {
		shuffled[i] = i * 12345 % n
	}
	shuffled[40_000] = shuffled[3]
	twice := dtype.NewView(data, 10, 1, dtype.Indexed(slices.Repeat([]int{1}, n), shuffled, dtype.Elem()))
	doubled := dtype.Concat(tensors(0, slices.Repeat([]int{1}, 2049)...)...)
	endless := dtype.NewView(data, 0, math.MaxInt, dtype.Resized(dtype.Elem(), 0, 0))
	for text, err := range map[string]error{
		"the one at offset 37045 again":               twice.Writable(),
		"from element 3 on a view of 65536 elements":  dtype.Concat(dtype.Slice(make([]int, 3)), twice).Writable(),
		"element 12 is also in an earlier view":       dtype.Concat(dtype.Slice(data[5:15]), dtype.Slice(data[3:9])).Writable(),
		"Concat: views[1]: bad argument: Sub(0, 1)":   dtype.Concat(twice, dtype.View[int]{}.Sub(0, 1)).Err(),
		"more than 4194304 views":                     dtype.Concat(slices.Repeat([]dtype.View[int]{doubled}, 2048)...).Err(),
		"Concat: the number of elements overflows an": dtype.Concat(endless, twice).Err(),
	} {
		if !errors.Is(err, dtype.ErrArgument) || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want ErrArgument with %q", err, text)
		}
	}
}
