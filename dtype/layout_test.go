package dtype_test

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/allfold/allfold/dtype"
)

type tree struct {
	Kind string
	Of   []tree
	Args [][]int
}

func (t tree) build() dtype.Layout {
	var of []dtype.Layout
	for _, child := range t.Of {
		of = append(of, child.build())
	}
	switch a := t.Args; t.Kind {
	case "contiguous":
		return dtype.Contiguous(a[0][0], of[0])
	case "vector":
		return dtype.Vector(a[0][0], a[0][1], a[0][2], of[0])
	case "hvector":
		return dtype.HVector(a[0][0], a[0][1], a[0][2], of[0])
	case "indexed":
		return dtype.Indexed(a[0], a[1], of[0])
	case "hindexed":
		return dtype.HIndexed(a[0], a[1], of[0])
	case "struct":
		return dtype.Struct(a[0], a[1], of)
	case "subarray":
		return dtype.Subarray(a[0], a[1], a[2], of[0])
	case "resized":
		return dtype.Resized(of[0], a[0][0], a[0][1])
	}
	return dtype.Elem()
}

type bounds struct{ Size, LB, Extent, TrueLB, TrueExtent int }

func boundsOf(l dtype.Layout) bounds {
	return bounds{l.Size(), l.LB(), l.Extent(), l.TrueLB(), l.TrueExtent()}
}

func indices(from, to int) (s []int) {
	for i := from; i < to; i++ {
		s = append(s, i)
	}
	return s
}

func pack[T any](t *testing.T, v dtype.View[T]) []T {
	t.Helper()
	packed := make([]T, v.Len())
	if err := dtype.Copy(dtype.Slice(packed), v); err != nil {
		t.Fatal(err)
	}
	return packed
}

// The file holds random layouts on which MPICH 5.0.2, Open MPI 5.0.11 and the standard agree.
func TestRecordedLayouts(t *testing.T) {
	text, err := os.ReadFile("testdata/layouts.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		var want struct {
			bounds
			Layout  tree
			Count   int
			Offsets []int
		}
		if err := json.Unmarshal([]byte(line), &want); err != nil {
			t.Fatal(err)
		}
		l, lo, hi := want.Layout.build(), 0, 0
		if len(want.Offsets) > 0 {
			lo, hi = slices.Min(want.Offsets), slices.Max(want.Offsets)+1
		}
		if got := pack(t, dtype.NewView(indices(lo, hi), -lo, want.Count, l)); boundsOf(l) != want.bounds || !slices.Equal(got, want.Offsets) {
			t.Errorf("%s got %v, %v", line, l, got)
		}
	}
}

func TestKnownBounds(t *testing.T) {
	e := dtype.Elem()
	four := dtype.Contiguous(4, e)
	for l, want := range map[dtype.Layout]bounds{
		dtype.Contiguous(3, dtype.Resized(four, 6, -9)):    {12, -12, 9, -18, 22},
		dtype.Vector(3, 4, -5, dtype.Resized(four, -3, 9)): {48, -93, 126, -90, 121},
		dtype.Vector(4, 1, -1, e):                          {4, -3, 4, -3, 4},
		dtype.Indexed([]int{0}, []int{0}, e):               {},
		dtype.Indexed([]int{0, 2}, []int{100, 1}, e):       {2, 1, 2, 1, 2},
		dtype.Vector(1, 1, math.MaxInt, four):              {4, 0, 4, 0, 4},
		dtype.Contiguous(math.MaxInt, e):                   {math.MaxInt, 0, math.MaxInt, 0, math.MaxInt},
		dtype.Struct([]int{1, 1}, []int{0, 0}, []dtype.Layout{dtype.Contiguous(8, e), dtype.Resized(four, 0, 4)}): {12, 0, 4, 0, 8},
	} {
		if l.Err() != nil || boundsOf(l) != want {
			t.Errorf("got %v, want %+v", l, want)
		}
	}
	if got := pack(t, dtype.NewView([]int{0, 1, 2, 3}, 3, 1, dtype.Vector(4, 1, -1, e))); !slices.Equal(got, []int{3, 2, 1, 0}) {
		t.Errorf("backwards: got %v", got)
	}
	if got := pack(t, dtype.NewView([]int{7}, 0, 3, dtype.Resized(e, 0, 0))); !slices.Equal(got, []int{7, 7, 7}) {
		t.Errorf("extent 0: got %v", got)
	}
	if got := pack(t, dtype.NewView([]int(nil), 5, 1, dtype.Contiguous(0, e))); len(got) != 0 {
		t.Errorf("empty: got %v", got)
	}
}

// Each of these would take gigabytes, or years, if its cost followed its size.
func TestCostFollowsTheDescription(t *testing.T) {
	if l := dtype.Vector(1e9, 1, 2, dtype.Elem()); l.Size() != 1e9 || l.Extent() != 2e9-1 {
		t.Errorf("got %v", l)
	}
	const levels = 29 + 30*(math.MaxInt>>62)
	shared := dtype.Elem()
	for range levels {
		shared = dtype.Struct([]int{1, 1}, []int{0, 1}, []dtype.Layout{shared, dtype.Contiguous(1, dtype.Vector(1, 1, 0, shared))})
	}
	v := dtype.NewView(indices(0, levels+1), 0, 1, shared)
	if got := pack(t, v.Sub(v.Len()-2, v.Len())); v.Len() != 1<<levels || v.Writable() == nil || !slices.Equal(got, []int{levels - 1, levels}) {
		t.Errorf("%v ends in %v", shared, got)
	}
}

func TestErrors(t *testing.T) {
	e, data := dtype.Elem(), indices(0, 8)
	deep := e
	for range 1025 {
		deep = dtype.Contiguous(1, deep)
	}
	type record struct {
		x    int
		next *int
	}
	records := []record{{next: new(int)}, {next: new(int)}}
	for text, err := range map[string]error{
		"zero Layout":                          dtype.Vector(0, 0, 0, dtype.Layout{}).Err(),
		"Contiguous: count is -1":              dtype.Resized(dtype.Contiguous(-1, e), 0, 1).Err(),
		"HVector: blockLen is -2":              dtype.HVector(1, -2, 1, e).Err(),
		"blockLens[1] is -3":                   dtype.Indexed([]int{1, -3}, []int{0, 0}, e).Err(),
		"blockLens has 1 entries and displs 0": dtype.HIndexed([]int{1}, nil, e).Err(),
		"blockLens has 1 entries and of 0":     dtype.Struct([]int{1}, []int{1}, nil).Err(),
		"subsize 3 from start 2":               dtype.Subarray([]int{4}, []int{3}, []int{2}, e).Err(),
		"overflows":                            dtype.Contiguous(math.MaxInt/2+1, dtype.Contiguous(4, e)).Err(),
		"Vector: its size or an offset":        dtype.Vector(math.MaxInt/2, math.MaxInt, -3, dtype.Resized(dtype.Vector(math.MaxInt, 1, 0, e), 0, 1)).Err(),
		"nested 1025 deep; the limit is 1024":  deep.Err(),
		"need data[0:9], but data has 8":       dtype.NewView(data, 0, 1, dtype.Vector(5, 1, 2, e)).Err(),
		"need data[-1:1]":                      dtype.Copy(dtype.Slice(data), dtype.NewView(data, 0, 1, dtype.Vector(2, 1, -1, e))),
		"Sub(3, 9) of a view of 8":             dtype.Slice(data).Sub(3, 9).Err(),
		"has 2 elements within a span of 1":    dtype.Copy(dtype.NewView(data, 0, 2, dtype.Resized(e, 0, 0)), dtype.Slice([]int{8, 9})),
		"dst has 8 elements and src 1":         dtype.Copy(dtype.Slice(data), dtype.Slice([]int{9})),
		"dst overlaps src":                     dtype.Copy(dtype.Slice(data[1:]), dtype.Slice(data[:7])),
		"lies outside its record":              dtype.Field(records, func(r *record) *int { return r.next }).Err(),
		"outside its record of":                dtype.Field(records, func(*record) *int { return nil }).Err(),
		"not the same part of records 0 and 1": dtype.Field(records, func(*record) *int { return &records[0].x }).Err(),
		"field function is nil":                dtype.Field[record, int](records, nil).Err(),
	} {
		if !errors.Is(err, dtype.ErrArgument) || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want ErrArgument with %q", err, text)
		}
	}
	if !slices.Equal(data, indices(0, 8)) {
		t.Errorf("data became %v", data)
	}
}

func TestStrideThatIsNoWholeNumberOfElements(t *testing.T) {
	type pair [2]int16
	type record struct {
		a, b pair
		tag  int16
	}
	records := []record{{pair{1, 2}, pair{3, 4}, 5}, {pair{6, 7}, pair{8, 9}, 10}}
	a, b := dtype.Field(records, func(r *record) *pair { return &r.a }), dtype.Field(records, func(r *record) *pair { return &r.b })
	want := []record{{pair{3, 4}, pair{3, 4}, 5}, {pair{8, 9}, pair{8, 9}, 10}}
	if err := dtype.Copy(a, b); err != nil || !slices.Equal(records, want) {
		t.Errorf("got %v, %v", records, err)
	}
}

func TestIrregularVerdictsAreRemembered(t *testing.T) {
	const n = 5000
	displs := make([]int, n)
	for i := range displs {
		displs[i] = 2 * (i * i % 10007)
	}
	l, data := dtype.Indexed(slices.Repeat([]int{1}, n), displs, dtype.Elem()), indices(0, 2*10007)
	even, odd := dtype.NewView(data, 0, 1, l), dtype.NewView(data, 1, 1, l)
	allocs := testing.AllocsPerRun(3, func() {
		if err := dtype.Copy(even, odd); err != nil || data[displs[77]] != displs[77]+1 {
			t.Fatal(data[displs[77]], err)
		}
	})
	if allocs > 0 {
		t.Errorf("%v allocations a call", allocs)
	}
}
