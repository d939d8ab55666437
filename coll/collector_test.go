package coll_test

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

// Goroutines tell each other the bare addresses of their buffers. Here only the call holds a
// src, which would fit on the stack, and the op collects garbage and reuses what that has freed.
func TestBuffersStayInPlaceDuringACall(t *testing.T) {
	const ranks, n = 3, 6000
	sum := kernels.NewSliceOp(kernels.Commutative, func(dst, left, right []int64) {
		runtime.GC()
		for range 2 * ranks {
			runtime.KeepAlive(slices.Repeat([]int64{-1}, n))
		}
		for i := range dst {
			dst[i] = left[i] + right[i]
		}
	})
	run(t, ranks, func(ctx context.Context, c *coll.Comm) error {
		var dst, src [n]int64
		for i := range src {
			src[i] = int64(c.Rank()*n + i)
		}
		err := coll.Allreduce(ctx, c, dst[:], src[:], sum)
		return cmp.Or(err, equal(dst[:], series(n, func(i int) int64 { return int64(ranks*(ranks-1)/2*n + ranks*i) })))
	})
}
