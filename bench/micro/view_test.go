package micro

import (
	"fmt"
	"testing"

	"github.com/allfold/allfold/bench/internal/layouts"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// raceView adds one array's elements to another's, for each length whose two arrays fit in a 512 KiB cache.
func raceView(b *testing.B, name string, layout func(n int) dtype.Layout, loop func(dst, src []float64, n int)) {
	for _, n := range []int{256, 1024, 4096} {
		l, sum := layout(n), kernels.Sum[float64]()
		if 2*8*l.Extent() > 512<<10 {
			continue
		}
		dst, src := ramp(l.Extent()), ramp(l.Extent())
		d, s := dtype.NewView(dst, 0, 1, l), dtype.NewView(src, 0, 1, l)
		race(b, fmt.Sprintf("layout=%s/n=%d", name, n), 8*l.Size(),
			contender{"loop", func() { loop(dst, src, n) }},
			contender{"allfold", func() { must(kernels.ReduceView(d, d, s, sum)) }},
		)
	}
}

func BenchmarkReduceView(b *testing.B) {
	raceView(b, "stride2", layouts.ByName["stride2"], func(dst, src []float64, n int) {
		for i := range n {
			dst[2*i] += src[2*i]
		}
	})
	raceView(b, "column", layouts.ByName["column"], func(dst, src []float64, n int) {
		for row := range n {
			dst[row*layouts.Columns] += src[row*layouts.Columns]
		}
	})
	raceView(b, "face", layouts.ByName["face"], func(dst, src []float64, n int) {
		edge := layouts.Edge(n)
		for z := 1; z <= edge; z++ {
			for x := 1; x <= edge; x++ {
				at := (z*3+1)*(edge+2) + x
				dst[at] += src[at]
			}
		}
	})

	type particle struct {
		Position, Force [3]float64
		Mass            float64
	}
	force := func(p *particle) []float64 { return p.Force[:] }
	for _, n := range []int{256, 1024, 4096} {
		dst, src, sum := make([]particle, n), make([]particle, n), kernels.Sum[float64]()
		d, s := dtype.ArrayField(dst, force), dtype.ArrayField(src, force)
		race(b, fmt.Sprint("layout=field/n=", n), 24*n,
			contender{"loop", func() {
				for i := range dst {
					for k := range 3 {
						dst[i].Force[k] += src[i].Force[k]
					}
				}
			}},
			contender{"allfold", func() { must(kernels.ReduceView(d, d, s, sum)) }},
		)
	}
}
