//go:build linux

// Command footprint shows the memory that an Allreduce of 1 GiB needs beyond its
// buffers, and the CPU that a waiting rank uses. It runs on two goroutines, or
// under a launcher.
package main

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/allfold/allfold/bench/internal/start"
	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

const (
	bytes = 1 << 30
	wait  = 5 * time.Second
)

func usage() (peakBytes int64, cpu time.Duration) {
	var u syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &u)
	return int64(u.Maxrss) << 10, time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

func measure(ctx context.Context, c *coll.Comm, ranksHere int) error {
	if c.Rank() > 0 {
		time.Sleep(wait)
	}
	_, before := usage()
	if err := coll.Barrier(ctx, c); err != nil {
		return err
	}
	_, after := usage()
	dst, src := make([]float64, bytes/8), slices.Repeat([]float64{1}, bytes/8)
	if err := coll.Allreduce(ctx, c, dst, src, kernels.Sum[float64]()); err != nil || c.Rank() > 0 {
		return err
	}
	peak, _ := usage()
	fmt.Printf("%.1f MiB a rank beyond its buffers, the Go runtime included; %.2f%% of a CPU while waiting\n",
		float64(peak/int64(ranksHere)-2*bytes)/(1<<20), 100*float64(after-before)/float64(wait))
	return nil
}

func main() { start.Ranks(2, measure) }
