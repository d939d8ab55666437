package micro

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tphakala/simd/f64"
	"github.com/viterin/vek"
	"gonum.org/v1/gonum/floats"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// Results go here, so that no loop is optimised away.
var (
	sink      float64
	indexSink int
)

func normal(n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rand.NormFloat64()
	}
	return x
}

func value[T any](x T, err error) T {
	must(err)
	return x
}

// horizontal races at each size. 8,000 bytes shows a length that is no power of two.
func horizontal(b *testing.B, contenders func(x []float64) []contender) {
	for _, bytes := range []int{4 << 10, 8000, 128 << 10, 4 << 20} {
		race(b, fmt.Sprint("bytes=", bytes), bytes, contenders(normal(bytes/8))...)
	}
}

//go:noinline
func plainSum(x []float64) (sum float64) {
	for _, v := range x {
		sum += v
	}
	return sum
}

func BenchmarkTotal(b *testing.B) {
	horizontal(b, func(x []float64) []contender {
		return []contender{
			{"allfold", func() { sink = value(kernels.Total(x, kernels.Sum[float64]())) }},
			{"loop", func() { sink = plainSum(x) }},
			{"gonum", func() { sink = floats.Sum(x) }},
			{"vek", func() { sink = vek.Sum(x) }},
			{"simd", func() { sink = f64.Sum(x) }},
		}
	})
}

// The others ignore Go's rules for NaN and -0.
func BenchmarkTotalMax(b *testing.B) {
	horizontal(b, func(x []float64) []contender {
		return []contender{
			{"allfold", func() { sink = value(kernels.Total(x, kernels.Max[float64]())) }},
			{"gonum", func() { sink = floats.Max(x) }},
			{"vek", func() { sink = vek.Max(x) }},
			{"simd", func() { sink = f64.Max(x) }},
		}
	})
}

func BenchmarkDot(b *testing.B) {
	horizontal(b, func(x []float64) []contender {
		y := normal(len(x))
		return []contender{
			{"allfold", func() { sink = value(kernels.Dot(x, y)) }},
			{"gonum", func() { sink = floats.Dot(x, y) }},
			{"vek", func() { sink = vek.Dot(x, y) }},
			{"simd", func() { sink = f64.DotProduct(x, y) }},
		}
	})
}

func BenchmarkArgMax(b *testing.B) {
	horizontal(b, func(x []float64) []contender {
		// A search may stop at the winner, so that takes turns between the ends.
		turn := 0
		moving := func(search func() int) func() {
			return func() {
				turn++
				at := turn % 2 * (len(x) - 1)
				x[at], x[len(x)-1-at] = 100, 0
				indexSink = search()
			}
		}
		return []contender{
			{"allfold", moving(func() int { return value(kernels.ArgMax(x)).Index })},
			{"gonum", moving(func() int { return floats.MaxIdx(x) })},
			{"vek", moving(func() int { return vek.ArgMax(x) })},
			{"simd", moving(func() int { return f64.MaxIdx(x) })},
		}
	})
}

func BenchmarkExact(b *testing.B) {
	for _, data := range []string{"normal", "spread"} {
		b.Run("data="+data, func(b *testing.B) {
			horizontal(b, func(x []float64) []contender {
				for i := 0; i < len(x) && data == "spread"; i++ {
					x[i] = math.Ldexp(x[i], rand.IntN(2080)-1070)
				}
				return []contender{
					{"allfold", func() {
						var e kernels.Exact
						e.Add(x...)
						sink = e.Float64()
					}},
					{"loop", func() { sink = plainSum(x) }},
				}
			})
		})
	}
}

// matrices races at each width, on matrices within the second-level cache.
func matrices(b *testing.B, contenders func(x []float64, width int) []contender) {
	for _, bytes := range []int{4 << 10, 128 << 10} {
		for _, width := range []int{3, 7, 16, 100} {
			x := normal(bytes / 8 / width * width)
			race(b, fmt.Sprintf("bytes=%d/width=%d", bytes, width), 8*len(x), contenders(x, width)...)
		}
	}
}

func BenchmarkTotalRows(b *testing.B) {
	matrices(b, func(x []float64, width int) []contender {
		dst := make([]float64, len(x)/width)
		return []contender{
			{"allfold", func() { must(kernels.TotalRows(dst, dtype.Slice(x), kernels.Sum[float64]())) }},
			{"loop", func() {
				for i := range dst {
					sum := 0.0
					for _, v := range x[i*width:][:width] {
						sum += v
					}
					dst[i] = sum
				}
			}},
		}
	})
}

func BenchmarkTotalColumns(b *testing.B) {
	matrices(b, func(x []float64, width int) []contender {
		dst := make([]float64, width)
		return []contender{
			{"allfold", func() { must(kernels.TotalColumns(dst, dtype.Slice(x), kernels.Sum[float64]())) }},
			{"loop", func() {
				clear(dst)
				for at := 0; at < len(x); at += width {
					for j, v := range x[at:][:len(dst)] {
						dst[j] += v
					}
				}
			}},
		}
	})
}
