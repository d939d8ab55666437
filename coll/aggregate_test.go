package coll_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// MeanVar's op rounds differently when its operands change places, so ranks agree only if they all keep one order.
func TestAllreduceOfAggregatesAgreesOnEveryRank(t *testing.T) {
	algorithms := []coll.Algorithm{coll.Auto, coll.Nonblocking, coll.Device, coll.RecursiveDoubling, coll.ReduceScatterAllgather, coll.Ring, coll.Chain}
	for _, p := range []int{2, 3, 8} {
		for _, columns := range []int{1, 9, 3001} {
			// Rank r has r rows, so rank 0 has none.
			rowsBefore := func(rank int) int { return rank * (rank - 1) / 2 }
			table := make([]float32, rowsBefore(p)*columns)
			for i := range table {
				table[i] = float32(1000 + math.Sin(float64(i)))
			}
			want, err := columnStatsOf(table, columns)
			if err != nil {
				t.Fatal(err)
			}
			for _, algorithm := range algorithms {
				got := make([]columnStats, p)
				err := coll.Run(t.Context(), p, func(ctx context.Context, c *coll.Comm) error {
					mine, err := columnStatsOf(table[rowsBefore(c.Rank())*columns:rowsBefore(c.Rank()+1)*columns], columns)
					got[c.Rank()] = mine
					return errors.Join(err,
						coll.Allreduce(ctx, c, mine.moments, mine.moments, kernels.MeanVar[float32]().Op(), coll.WithAlgorithm(algorithm)),
						coll.Allreduce(ctx, c, mine.ranges, mine.ranges, kernels.MinMax[float32]().Op(), coll.WithAlgorithm(algorithm)))
				})
				if err != nil {
					t.Fatalf("%s on %d ranks, %d columns: %v", algorithm, p, columns, err)
				}
				for rank, stats := range got {
					if !slices.Equal(stats.ranges, want.ranges) || !slices.EqualFunc(stats.moments, want.moments, closeMoments) {
						t.Errorf("%s on %d ranks, %d columns: rank %d is wrong", algorithm, p, columns, rank)
					}
					if !slices.Equal(stats.moments, got[0].moments) {
						t.Errorf("%s on %d ranks, %d columns: rank %d differs from rank 0", algorithm, p, columns, rank)
					}
				}
			}
		}
	}
}

type columnStats struct {
	moments []kernels.Moments
	ranges  []kernels.Range[float32]
}

func columnStatsOf(table []float32, columns int) (columnStats, error) {
	stats, shape := columnStats{make([]kernels.Moments, columns), make([]kernels.Range[float32], columns)}, []int{len(table) / columns, columns}
	return stats, errors.Join(
		kernels.AggregateAxis(stats.moments, dtype.Slice(table), shape, 0, kernels.MeanVar[float32]()),
		kernels.AggregateAxis(stats.ranges, dtype.Slice(table), shape, 0, kernels.MinMax[float32]()))
}

func closeMoments(a, b kernels.Moments) bool {
	return a.N == b.N && math.Abs(a.Mean-b.Mean) < 1e-11 && math.Abs(a.M2-b.M2) < 1e-10
}
