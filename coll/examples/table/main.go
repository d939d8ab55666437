// Command table computes the mean and variance of each column of a table with nulls, and of
// one column for each group of rows. The rows are spread over the ranks, and rank 1 has none.
package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/examples/internal/launch"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

const columns, groups = 3, 5

// A table is one rank's rows.
type table struct {
	keys   []uint8 // the group of each row
	values []int32 // one column after another
	valid  []byte  // a bit for each value, clear for a null
}

func main() { launch.Main(rank) }

func rank(ctx context.Context, c *coll.Comm) error {
	t, stats := load(c.Rank()), kernels.MeanVar[int32]()
	rows := len(t.keys)

	results := slices.Repeat([]kernels.Moments{stats.Identity()}, columns+groups)
	byColumn, byGroup := results[:columns], results[columns:]
	if err := kernels.AggregateAxis(byColumn, dtype.Slice(t.values), []int{columns, rows}, 1, stats, kernels.Valid(t.valid, 0)); err != nil {
		return err
	}
	last := (columns - 1) * rows // where the last column starts
	if err := kernels.AggregateByKey(byGroup, t.keys, dtype.Slice(t.values[last:]), stats, kernels.Valid(t.valid, last)); err != nil {
		return err
	}
	if err := coll.Allreduce(ctx, c, results, results, stats.Op()); err != nil {
		return err
	}

	if err := verify(results, c.Size()); err != nil || c.Rank() > 0 {
		return err
	}
	for i, m := range byColumn {
		fmt.Printf("column %d: %5d values, mean %6.1f, variance %7.1f\n", i, m.N, m.Mean, m.Variance(1))
	}
	for i, m := range byGroup {
		fmt.Printf("group  %d: %5d values, mean %6.1f, variance %7.1f\n", i, m.N, m.Mean, m.Variance(1))
	}
	fmt.Printf("%d columns and %d groups on %d ranks: verified\n", columns, groups, c.Size())
	return nil
}

// load makes up a rank's rows.
func load(rank int) table {
	rows := 1001 + 300*rank
	if rank == 1 {
		rows = 0
	}
	t := table{make([]uint8, rows), make([]int32, columns*rows), make([]byte, (columns*rows+7)/8)}
	for row := range rows {
		t.keys[row] = uint8((row + rank) % groups)
	}
	for i := range t.values {
		t.values[i] = math.MinInt32 // a null may hold anything
		if i%7 != 0 {
			t.values[i] = int32(100*(i/rows) + 10*int(t.keys[i%rows]) + (i*i+rank)%61)
			t.valid[i/8] |= 1 << (i % 8)
		}
	}
	return t
}

// verify repeats the work in plain loops over every rank's rows. Their sums are exact.
func verify(results []kernels.Moments, ranks int) error {
	var n, sum, squares [columns + groups]float64
	add := func(result int, x float64) {
		n[result]++
		sum[result] += x
		squares[result] += x * x
	}
	for rank := range ranks {
		t := load(rank)
		for i, x := range t.values {
			if x == math.MinInt32 {
				continue
			}
			column, row := i/len(t.keys), i%len(t.keys)
			add(column, float64(x))
			if column == columns-1 {
				add(columns+int(t.keys[row]), float64(x))
			}
		}
	}
	for i, m := range results {
		mean := sum[i] / n[i]
		variance := (squares[i] - sum[i]*mean) / (n[i] - 1)
		if float64(m.N) != n[i] || !(math.Abs(m.Mean-mean)+math.Abs(m.Variance(1)-variance) < 1e-8) {
			return fmt.Errorf("result %d is %+v; want %v values, mean %v and variance %v", i, m, n[i], mean, variance)
		}
	}
	return nil
}
