package micro

import (
	"fmt"
	"testing"
	"time"

	"github.com/tphakala/simd/f64"
	"github.com/viterin/vek"
	"gonum.org/v1/gonum/floats"

	"github.com/allfold/allfold/kernels"
)

// A contender is one way to do a benchmark's job.
type contender struct {
	name string
	run  func()
}

func race(b *testing.B, label string, bytes int, contenders ...contender) {
	// The last cache takes many passes to fill, which would count against the first contender.
	for start := time.Now(); time.Since(start) < 50*time.Millisecond; {
		contenders[0].run()
	}
	for _, c := range contenders {
		b.Run(label+"/by="+c.name, func(b *testing.B) {
			b.SetBytes(int64(bytes))
			for b.Loop() {
				c.run()
			}
		})
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func ramp(n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = float64(i % 7)
	}
	return x
}

var sizes = []int{64, 4 << 10, 128 << 10, 4 << 20, 64 << 20}

func BenchmarkSum(b *testing.B) {
	for _, bytes := range sizes {
		dst, src, sum := ramp(bytes/8), ramp(bytes/8), kernels.Sum[float64]()
		race(b, fmt.Sprint("bytes=", bytes), bytes,
			contender{"allfold", func() { must(kernels.Reduce(dst, dst, src, sum)) }},
			contender{"loop", func() {
				dst := dst[:len(src)]
				for i, x := range src {
					dst[i] += x
				}
			}},
			contender{"gonum", func() { floats.Add(dst, src) }},
			contender{"vek", func() { vek.Add_Inplace(dst, src) }},
			contender{"simd", func() { f64.Add(dst, dst, src) }},
		)
	}
}

// vek's maximum ignores Go's rules for NaN and -0. The other two packages have none.
func BenchmarkMax(b *testing.B) {
	for _, bytes := range sizes {
		dst, src, most := ramp(bytes/8), ramp(bytes/8), kernels.Max[float64]()
		race(b, fmt.Sprint("bytes=", bytes), bytes,
			contender{"allfold", func() { must(kernels.Reduce(dst, dst, src, most)) }},
			contender{"loop", func() {
				dst := dst[:len(src)]
				for i, x := range src {
					dst[i] = max(dst[i], x)
				}
			}},
			contender{"vek", func() { vek.Maximum_Inplace(dst, src) }},
		)
	}
}
