package micro

import (
	"context"
	"fmt"
	"runtime"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/object"
	"github.com/allfold/allfold/dtype"
)

// BenchmarkSparse reports what one rank spends on an exchange with four partners.
func BenchmarkSparse(b *testing.B) {
	for _, p := range []int{100, 1000} {
		b.Run(fmt.Sprint("ranks=", p), func(b *testing.B) {
			var before, after runtime.MemStats
			err := coll.Run(b.Context(), p, func(ctx context.Context, c *coll.Comm) (err error) {
				srcs := map[int][]float64{}
				for _, step := range []int{1, 7, p / 2, p - 3} {
					srcs[(c.Rank()+step)%p] = make([]float64, 8)
				}
				for i := 0; i <= b.N && err == nil; i++ {
					if _, err = coll.AlltoallSparse(ctx, c, srcs); i == 0 && c.Rank() == 0 {
						runtime.ReadMemStats(&before)
						b.ResetTimer()
					}
				}
				return err
			})
			if runtime.ReadMemStats(&after); err != nil {
				b.Fatal(err)
			}
			calls := float64(p * b.N)
			b.ReportMetric(float64(after.Mallocs-before.Mallocs)/calls, "allocs/rank")
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/calls, "B/rank")
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/calls, "ns/rank")
		})
	}
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkObjectAllreduce reports the live memory, in values, during the root's last merge. By then the others have sent theirs.
func BenchmarkObjectAllreduce(b *testing.B) {
	const bytes = 8 << 20
	type sketch struct {
		Ranks int
		Bits  []byte
	}
	for _, p := range []int{4, 64} {
		b.Run(fmt.Sprint("ranks=", p), func(b *testing.B) {
			x := sketch{1, make([]byte, bytes)}
			for b.Loop() {
				before := liveBytes()
				err := coll.Run(b.Context(), p, func(ctx context.Context, c *coll.Comm) error {
					_, err := object.Allreduce(ctx, c, x, func(left, right sketch) sketch {
						if left.Ranks += right.Ranks; left.Ranks == p {
							b.ReportMetric((liveBytes()-before)/bytes, "values")
						}
						runtime.KeepAlive(right.Bits)
						return left
					})
					return err
				})
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkPlanColumns plans an exchange of a matrix's columns. They interleave, so no order by address tells whether they overlap.
func BenchmarkPlanColumns(b *testing.B) {
	const rows = 16
	for _, blocks := range []int{10, 100, 1000, 10000} {
		b.Run(fmt.Sprint("blocks=", blocks), func(b *testing.B) {
			matrix, ranks := make([]float64, rows*2*blocks), make([]int, blocks)
			columns := make([]dtype.View[float64], 2*blocks)
			for i := range columns {
				columns[i] = dtype.NewView(matrix, i, 1, dtype.Vector(rows, 1, len(columns), dtype.Elem()))
			}
			err := coll.Run(b.Context(), 1, func(_ context.Context, c *coll.Comm) (err error) {
				for i := 0; i < b.N && err == nil; i++ {
					err = coll.PlanNeighborAlltoallv(c, columns[:blocks], ranks, columns[blocks:], ranks).Err()
				}
				return err
			})
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*blocks), "ns/block")
		})
	}
}
