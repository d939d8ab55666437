package micro

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/allfold/allfold/kernels"
)

// BenchmarkMachine measures the limits: copying on one core and on two, and two cores swapping a flag.
func BenchmarkMachine(b *testing.B) {
	for _, bytes := range sizes[2:] {
		dst, src := ramp(bytes/8), ramp(bytes/8)
		race(b, fmt.Sprint("copy=", bytes), bytes, contender{"memmove", func() { copy(dst, src) }})
	}
	longest := sizes[len(sizes)-1]
	buffers := [...][]float64{ramp(longest / 8), ramp(longest / 8), ramp(longest / 8), ramp(longest / 8)}
	race(b, fmt.Sprint("two-copies=", longest), 2*longest, contender{"memmove", func() {
		var other sync.WaitGroup
		other.Go(func() { copy(buffers[0], buffers[1]) })
		copy(buffers[2], buffers[3])
		other.Wait()
	}})
	b.Run("swap", func(b *testing.B) {
		var flags [2]struct {
			atomic.Int64
			_ [248]byte
		}
		var cores sync.WaitGroup
		for me := range flags {
			cores.Go(func() {
				for i := int64(1); i <= int64(b.N); i++ {
					for flags[me].Store(i); flags[1-me].Load() < i; {
					}
				}
			})
		}
		cores.Wait()
	})
}

// BenchmarkCollectionDuringReduce times a garbage collection, which has to stop
// a goroutine that is in a kernel. That must not take longer for more data.
func BenchmarkCollectionDuringReduce(b *testing.B) {
	for _, bytes := range []int{4 << 20, 256 << 20} {
		x := ramp(bytes / 8)
		b.Run(fmt.Sprint("bytes=", bytes), func(b *testing.B) {
			var stop atomic.Bool
			var reducer sync.WaitGroup
			reducer.Go(func() {
				for !stop.Load() {
					must(kernels.Reduce(x, x, x, kernels.Max[float64]()))
				}
			})
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for b.Loop() {
				runtime.GC()
			}
			runtime.ReadMemStats(&after)
			stop.Store(true)
			reducer.Wait()
			b.ReportMetric(float64(time.Duration(after.PauseTotalNs-before.PauseTotalNs).Microseconds())/float64(b.N), "µs-paused/op")
		})
	}
}
