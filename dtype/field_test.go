package dtype_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/allfold/allfold/dtype"
)

type quote struct {
	venue    string
	flags    [2]struct{ buy bool }
	side     int8
	ask, bid float64
	depth    [3]float64
}

func (q *quote) pick(ask bool) *float64 {
	if ask {
		return &q.ask
	}
	return &q.bid
}

func TestFieldMustBeOnePlace(t *testing.T) {
	quotes := func(n int, mark func(i int, q *quote)) []quote {
		all := make([]quote, n)
		for i := range all {
			mark(i, &all[i])
		}
		return all
	}
	byFlag := func(q *quote) *float64 { return q.pick(q.flags[1].buy) }
	byVenue := func(q *quote) *float64 { return q.pick(q.venue == "x") }
	venues := func(n, period int) []quote {
		return quotes(n, func(i int, q *quote) {
			if i%period == 1 {
				q.venue = "x"
			}
		})
	}
	sided := quotes(3, func(_ int, q *quote) { q.side = 2 })
	for name, view := range map[string]dtype.View[float64]{
		"one flag set":     dtype.Field(quotes(9999, func(i int, q *quote) { q.flags[1].buy = i == 5001 }), byFlag),
		"one flag clear":   dtype.Field(quotes(9999, func(i int, q *quote) { q.flags[1].buy = i != 5001 }), byFlag),
		"one string":       dtype.Field(venues(64, 100), byVenue),
		"periodic strings": dtype.Field(venues(64*16, 4), byVenue),
		"an index":         dtype.Field(sided, func(q *quote) *float64 { return &q.depth[q.side-1] }),
		"a length":         dtype.ArrayField(quotes(3, func(i int, q *quote) { q.side = int8(i % 2) }), func(q *quote) []float64 { return q.depth[:q.side] }),
	} {
		if err := view.Err(); !errors.Is(err, dtype.ErrArgument) || !strings.Contains(err.Error(), "must be the same in all") {
			t.Errorf("%s: got %v, want ErrArgument", name, err)
		}
	}
}

// A string decides, so the probes cannot tell. All of 64 records are tried, and of more no run of a tenth, or from 128 on of a thirtieth, can hide.
func TestFieldFindsAStrayAnywhere(t *testing.T) {
	for _, n := range []int{2, 7, 8, 9, 15, 63, 64, 65, 100, 127, 128, 300, 512} {
		run := 1
		switch {
		case n >= 128:
			run = n / 30
		case n > 64:
			run = n / 10
		}
		for from := 0; from+run <= n; from++ {
			quotes := make([]quote, n)
			for i := range run {
				quotes[from+i].venue = "x"
			}
			field := dtype.Field(quotes, func(q *quote) *float64 { return q.pick(q.venue == "x") })
			array := dtype.ArrayField(quotes, func(q *quote) []float64 { return q.depth[:1+len(q.venue)] })
			if field.Err() == nil || array.Err() == nil {
				t.Fatalf("%d of %d records from %d on differ: got %v and %v", run, n, from, field.Err(), array.Err())
			}
		}
	}
}

func TestFieldTakesConstantTime(t *testing.T) {
	quotes, calls := make([]quote, 10_000), 0
	bid := func(q *quote) *float64 {
		calls++
		return &q.bid
	}
	if view := dtype.Field(quotes, bid); view.Err() != nil || view.Len() != len(quotes) || calls > 66 {
		t.Errorf("%d elements after %d calls, %v", view.Len(), calls, view.Err())
	}
	if allocs := testing.AllocsPerRun(10, func() { dtype.Field(quotes, bid) }); allocs != 0 {
		t.Errorf("%v allocations a view", allocs)
	}
}
