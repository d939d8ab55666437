// Command ep runs class S of EP, from the NAS Parallel Benchmarks: every rank
// draws its share of 2^24 Gaussian pairs, and Allreduce adds up their sums.
package main

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/examples/internal/launch"
	"github.com/allfold/allfold/kernels"
)

const (
	pairs      = 1 << 24
	seed       = 271828183
	multiplier = 1220703125 // 5^13
	modulus    = 1 << 46

	publishedX, publishedY = -3247.834652034740, -6958.407078382297
	publishedAccepted      = 13_176_389
	tolerance              = 1e-8
)

func main() { launch.Main(rank) }

func rank(ctx context.Context, c *coll.Comm) error {
	start := time.Now()
	share := func(rank int) uint64 { return pairs * uint64(rank) / uint64(c.Size()) }
	sums := draw(share(c.Rank()), share(c.Rank()+1))
	if err := coll.Allreduce(ctx, c, sums, sums, kernels.Sum[float64]()); err != nil {
		return err
	}
	x, y, accepted := sums[0], sums[1], sums[2]
	if !near(x, publishedX) || !near(y, publishedY) || accepted != publishedAccepted {
		return fmt.Errorf("got sums %v and %v of %.0f pairs; want %v and %v of %d", x, y, accepted, publishedX, publishedY, publishedAccepted)
	}
	if c.Rank() == 0 {
		fmt.Printf("NAS EP class S on %d ranks, %s kernels, %v\n", c.Size(), kernels.ISA(), time.Since(start).Round(time.Millisecond))
		fmt.Printf("sx %.9f  sy %.9f  pairs %.0f: verified\n", x, y, accepted)
	}
	return nil
}

func near(got, want float64) bool { return math.Abs(got/want-1) <= tolerance }

// draw returns the two sums and the count of the accepted pairs in [first, end).
func draw(first, end uint64) []float64 {
	state := seed * power(multiplier, 2*first) % modulus
	next := func() float64 {
		state = state * multiplier % modulus // overflow is harmless: 2^46 divides 2^64
		return 2*float64(state)/modulus - 1
	}
	var x, y, accepted float64
	for range end - first {
		a, b := next(), next()
		if t := a*a + b*b; t <= 1 {
			f := math.Sqrt(-2 * math.Log(t) / t)
			x, y, accepted = x+a*f, y+b*f, accepted+1
		}
	}
	return []float64{x, y, accepted}
}

func power(base, exponent uint64) uint64 {
	result := uint64(1)
	for ; exponent > 0; exponent, base = exponent/2, base*base {
		if exponent%2 == 1 {
			result *= base
		}
	}
	return result
}
