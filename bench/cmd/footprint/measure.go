//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

const wait = 5 * time.Second

func mebibytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }

func (o options) measure(ctx context.Context, c *coll.Comm, ranksHere int) error {
	if err := o.checkFit(ctx, c); err != nil {
		return err
	}
	cpu, err := waitingCPU(ctx, c)
	if err != nil {
		return err
	}
	mine, err := o.extraMemory(ctx, c, ranksHere)
	if err != nil {
		return err
	}
	extra := make([]int64, c.Size())
	if err := coll.Allgather(ctx, c, extra, []int64{mine}); err != nil || c.Rank() > 0 {
		return err
	}
	worst, whose := slices.Max(extra), "on the mean rank"
	if ranksHere == 1 {
		whose = fmt.Sprintf("on the worst rank (%d)", slices.Index(extra, worst))
	}
	fmt.Printf("%.1f MiB beyond the buffers %s, the Go runtime included; %.2f%% of a CPU while waiting\n", mebibytes(worst), whose, 100*cpu)
	return nil
}

// checkFit refuses a size whose buffers, for all the ranks of this machine, exceed its free memory.
func (o options) checkFit(ctx context.Context, c *coll.Comm) error {
	mine, err := os.Hostname()
	if err != nil {
		return err
	}
	names, err := coll.AllgatherSlices(ctx, c, []byte(mine))
	if err != nil {
		return err
	}
	ranks := len(slices.DeleteFunc(names, func(name []byte) bool { return string(name) != mine }))
	available, err := availableMemory()
	if need := 2 * int64(o.bytes) * int64(ranks); err == nil && need > available {
		return fmt.Errorf("-size is %d, so %d ranks need %.0f MiB, but %.0f MiB is available", o.bytes, ranks, mebibytes(need), mebibytes(available))
	}
	return err
}

// waitingCPU returns, on rank 0, the part of a CPU that it uses in a Barrier that the others are late for.
func waitingCPU(ctx context.Context, c *coll.Comm) (float64, error) {
	if c.Rank() > 0 {
		time.Sleep(wait)
	}
	before := cpuTime()
	err := coll.Barrier(ctx, c)
	return float64(cpuTime()-before) / float64(wait), err
}

// extraMemory runs and checks an Allreduce, and returns this rank's share of its process's peak, less its buffers.
func (o options) extraMemory(ctx context.Context, c *coll.Comm, ranksHere int) (int64, error) {
	n := o.bytes / 8
	// dst is written too, so that it is resident while any temporary is.
	dst, src := slices.Repeat([]float64{-1}, n), slices.Repeat([]float64{1}, n)
	if err := coll.Allreduce(ctx, c, dst, src, kernels.Sum[float64]()); err != nil {
		return 0, err
	}
	if i := slices.IndexFunc(dst, func(x float64) bool { return x != float64(c.Size()) }); i >= 0 {
		return 0, fmt.Errorf("rank %d: element %d is %v, want %d", c.Rank(), i, dst[i], c.Size())
	}
	peak, err := peakMemory()
	return peak/int64(ranksHere) - 2*8*int64(n), err
}
