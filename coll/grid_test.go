package coll_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
)

func TestNewGridFillsInDims(t *testing.T) {
	for _, test := range []struct {
		size       int
		dims, want []int
	}{
		{6, []int{0, 0}, []int{3, 2}}, {7, []int{0, 0}, []int{7, 1}}, {6, []int{0, 3, 0}, []int{2, 3, 1}}, // the standard's examples
		{72, []int{0, 0}, []int{9, 8}}, {1, []int{0, 0}, []int{1, 1}}, {16, []int{0, 0, 0}, []int{4, 2, 2}}, {6, []int{2, 3}, []int{2, 3}},
		{4620, []int{0, 0, 0}, []int{22, 15, 14}}, {3600, []int{0, 0, 0, 0}, []int{10, 10, 6, 6}},
		{1 << 20, []int{0, 0, 0}, []int{128, 128, 64}}, {720720, make([]int, 6), []int{13, 11, 10, 9, 8, 7}}, {1048573, []int{0, 0}, []int{1048573, 1}},
	} {
		before := slices.Clone(test.dims)
		if g, err := coll.NewGrid(test.size, test.dims, nil); err != nil || !slices.Equal(g.Dims(), test.want) || !slices.Equal(test.dims, before) {
			t.Errorf("%d ranks in %v: got %v, %v; want %v", test.size, before, g.Dims(), err, test.want)
		}
	}
}

func TestNewGridRefuses(t *testing.T) {
	for _, test := range []struct {
		text     string
		size     int
		dims     []int
		periodic []bool
	}{
		{"size is 0", 0, []int{0}, nil}, {"dims is empty", 1, nil, nil}, {"dims[1] is -2", 4, []int{0, -2}, nil},
		{"[0 3 0], whose product does not divide the size, 7", 7, []int{0, 3, 0}, nil}, {"holds 4 ranks; the size is 8", 8, []int{2, 2}, nil},
		{"does not divide", 4, []int{math.MaxInt, math.MaxInt}, nil}, {"periodic has 1 entries and dims 2", 4, []int{2, 2}, []bool{true}},
	} {
		if _, err := coll.NewGrid(test.size, test.dims, test.periodic); !errors.Is(err, coll.ErrArgument) || !strings.Contains(err.Error(), test.text) {
			t.Errorf("got %v, want %q", err, test.text)
		}
	}
}

func TestGridCoordinates(t *testing.T) {
	const null = coll.ProcNull
	g, _ := coll.NewGrid(12, []int{3, 4}, []bool{true, false})
	for rank := range 12 {
		if coords := g.Coords(rank); !slices.Equal(coords, []int{rank / 4, rank % 4}) || g.Rank(coords...) != rank {
			t.Errorf("rank %d is at %v", rank, coords)
		}
	}
	var none coll.Grid
	got := []int{g.Rank(-1, 0), g.Rank(7, 3), g.Rank(0, 4), g.Rank(0, -1), g.Rank(1), none.Rank(), len(g.Coords(12)), len(g.Coords(-1)), len(none.Coords(0))}
	if err := equal(got, []int{8, 7, null, null, null, null, 0, 0, 0}); err != nil {
		t.Error(err)
	}
	for _, test := range [][5]int{
		{1, 0, 1, 9, 5}, {1, 0, -4, 5, 9}, {1, 1, 2, null, 3}, {6, 1, 0, 6, 6}, {1, 1, math.MinInt, null, null},
		{1, 0, math.MaxInt, 9, 5}, {1, 2, 1, null, null}, {12, 0, 1, null, null},
	} {
		if from, to := g.Shift(test[0], test[1], test[2]); from != test[3] || to != test[4] {
			t.Errorf("Shift%v is %d, %d; want %v", test[:3], from, to, test[3:])
		}
	}
}

func TestBadArgumentsAmongNeighbors(t *testing.T) {
	g, _ := coll.NewGrid(2, []int{2, 1}, nil)
	data := make([]float64, 30)
	views := []dtype.View[float64]{dtype.Slice(data[:10])}
	for text, call := range map[string]rankFunc{
		"the grid has 0 ranks and the communicator 2": halo(coll.Grid{}, data, nil, 1),
		"sizes has 1 entries":                         halo(g, data, []int{30}, 1),
		"width is -1":                                 halo(g, data, []int{5, 6}, -1),
		"sizes[0] is 5 and width 2":                   halo(g, data, []int{5, 6}, 2),
		"sizes[0] is -5":                              halo(g, data, []int{-5, -6}, 0),
		"makes 36 elements, but data has 30":          halo(g, data, []int{6, 6}, 1),
		"but data has 0":                              halo(g, data[:0], []int{math.MaxInt/2 + 1, 8}, 1),
		"free of pointers":                            halo(g, make([]string, 9), []int{3, 3}, 1),
		`algorithm "ring" does not apply`:             halo(g, data, []int{5, 6}, 1, coll.WithAlgorithm(coll.Ring)),
		"only to a reduction":                         halo(g, data, []int{5, 6}, 1, coll.Average()),
		"dsts has 1 entries and from 2":               neighbors(views, []int{0, 1}, nil, nil),
		"to[0] is 2; want 0 to 1":                     neighbors(nil, nil, views, []int{2}),
		"from[0] is -1":                               neighbors(views, []int{coll.AnySource}, nil, nil),
		"a dst overlaps":                              neighbors(views, []int{0}, views, []int{1}),
		"srcs has the key 2": func(ctx context.Context, c *coll.Comm) error {
			_, err := coll.AlltoallSparse(ctx, c, map[int][]int{0: nil, 2: nil})
			return err
		},
		"ranks[2] is 2; want 0 to 1":       subset(0, 1, 2),
		"ranks[0] and ranks[2] are both 1": subset(1, 0, 1),
		"lacks the caller":                 subset(),
	} {
		wantFaults(t, outcomes(t, 2, call), coll.ErrArgument, text, nil)
	}
}

func halo[T any](g coll.Grid, data []T, sizes []int, width int, opts ...coll.Option) rankFunc {
	return func(ctx context.Context, c *coll.Comm) error {
		return coll.PlanHalo(c, g, data, sizes, width, opts...).Run(ctx)
	}
}

func neighbors(dsts []dtype.View[float64], from []int, srcs []dtype.View[float64], to []int) rankFunc {
	return func(ctx context.Context, c *coll.Comm) error {
		return coll.PlanNeighborAlltoallv(c, dsts, from, srcs, to).Run(ctx)
	}
}

func subset(ranks ...int) rankFunc {
	return func(ctx context.Context, c *coll.Comm) error {
		_, err := c.Subset(ctx, ranks)
		return err
	}
}

func TestSplitHost(t *testing.T) {
	nodes, want := []int{7, 3, 7, 7, 3, 9}, map[int][]int{7: {0, 2, 3}, 3: {1, 4}, 9: {5}}
	run(t, len(nodes), func(ctx context.Context, c *coll.Comm) error {
		host, err := c.SplitHost(ctx)
		if err != nil {
			return err
		}
		members := make([]int, host.Size())
		return errors.Join(coll.Allgather(ctx, host, members, []int{c.Rank()}), equal(members, want[nodes[c.Rank()]]))
	}, coll.WithNodes(nodes))
}

// The ranks of an open line finish although the one two steps away never calls.
func TestHaloContactsOnlyNeighbors(t *testing.T) {
	g, _ := coll.NewGrid(3, []int{3}, nil)
	done := make(chan struct{})
	run(t, 3, func(ctx context.Context, c *coll.Comm) error {
		data := []int{-1, c.Rank(), -1}
		if c.Rank() == 2 {
			<-done
		}
		err := coll.PlanHalo(c, g, data, []int{3}, 1).Run(ctx)
		if c.Rank() == 0 {
			close(done)
		}
		return errors.Join(err, equal(data, [][]int{{-1, 0, 1}, {0, 1, 2}, {1, 2, -1}}[c.Rank()]))
	})
}

// evenest tries every descending list of count factors of n, in lexical order.
func evenest(n, count int) (best []int) {
	var try func(list []int, rest int)
	try = func(list []int, rest int) {
		if len(list) == count {
			if rest == 1 && (best == nil || list[0]-list[count-1] < best[0]-best[count-1]) {
				best = slices.Clone(list)
			}
			return
		}
		for f := 1; f <= rest && (len(list) == 0 || f <= list[len(list)-1]); f++ {
			if rest%f == 0 {
				try(append(list, f), rest/f)
			}
		}
	}
	try(nil, n)
	return best
}

func TestNewGridIsAsEvenAsCanBe(t *testing.T) {
	sizes := append(series(2500, func(i int) int { return i + 1 }), 3600, 4620, 55440, 720720, 967680, 1<<20)
	for _, size := range sizes {
		for axes := 1; axes <= 6; axes++ {
			g, err := coll.NewGrid(size, make([]int, axes), nil)
			if want := evenest(size, axes); err != nil || !slices.Equal(g.Dims(), want) {
				t.Fatalf("%d ranks on %d axes: got %v, %v; want %v", size, axes, g.Dims(), err, want)
			}
		}
	}
	g, err := coll.NewGrid(967680, make([]int, 100_000), nil)
	if want := []int{7, 5, 3, 3, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1}; err != nil || !slices.Equal(g.Dims()[:len(want)], want) {
		t.Errorf("on many axes: %v; want %v and ones", err, want)
	}
}
