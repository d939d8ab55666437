package kernels_test

import (
	"math"
	"testing"

	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

// The short paths end at 32 and 128 elements, and a block of a total at 1,024.
func TestShortAggregatesWithAndWithoutNulls(t *testing.T) {
	add := func(l, r float64) float64 { return l + r }
	kernels.EachISA(t, func(t *testing.T) {
		for n := 1; n <= 1030; n += 1 + n/140*9 {
			singles := scrambled(n, func(x int) float32 { return 1 / float32(x%1000-500|1) })
			doubles := testkit.Numbered(n, func(i int) float64 { return float64(singles[i]) })
			integers := scrambled(n, func(x int) int16 { return int16(x) })
			halves := testkit.Numbered(n, func(i int) kernels.Float16 { return kernels.NewFloat16(float32(integers[i] % 2000)) })
			wantResult(kernels.Aggregate(singles, kernels.SumAs[float64, float32]()))(t, grouped(doubles, kernels.Commutative, add))

			offset := n % 11
			bitmap := scrambled((offset+n+7)/8, func(x int) byte { return byte(x>>5) * byte(min(1, n%9)) })
			kept, sum := make([]float64, n), int64(0)
			least, greatest := float32(math.Inf(1)), float32(math.Inf(-1))
			for i := range n {
				if bitmap[(offset+i)/8]>>((offset+i)%8)&1 == 1 {
					kept[i], sum = doubles[i], sum+int64(integers[i])
					least, greatest = min(least, halves[i].Float32()), max(greatest, halves[i].Float32())
				}
			}
			valid, total := kernels.Valid(bitmap, offset), grouped(kept, kernels.Commutative, add)
			wantResult(kernels.Aggregate(singles, kernels.SumAs[float64, float32](), valid))(t, total)
			wantResult(kernels.Aggregate(doubles, kernels.SumAs[float64, float64](), valid))(t, total)
			wantResult(kernels.Aggregate(integers, kernels.SumAs[int64, int16](), valid))(t, sum)
			wantResult(kernels.Aggregate(integers, kernels.Using(kernels.Sum[int16]()), valid))(t, int16(sum))
			wantResult(kernels.Aggregate(halves, kernels.MinMax[kernels.Float16](), valid))(t,
				kernels.Range[kernels.Float16]{Min: kernels.NewFloat16(least), Max: kernels.NewFloat16(greatest)})

			for i := range n {
				if kept[i] == 0 {
					singles[i] = float32(math.NaN())
				}
			}
			wantResult(kernels.Aggregate(singles, kernels.SumAs[float64, float32](), kernels.SkipNaN()))(t, total)
		}
	})
}
