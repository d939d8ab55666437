package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/allfold/allfold/coll/internal/topology"
	"github.com/allfold/allfold/coll/internal/topology/topologytest"
)

func TestSharesFollowTheTopology(t *testing.T) {
	twoSockets := topologytest.TwoSockets().Sysfs()
	for _, test := range []struct {
		sysfs fs.FS
		mask  []int
		ranks int
		want  string
	}{
		{twoSockets, []int{0, 1, 64, 65, 128, 129}, 1, "[[0 128 1 129 64 65]]"},
		{twoSockets, []int{0, 1, 64, 65, 128, 129}, 3, "[[0 128] [1 129] [64 65]]"},
		{twoSockets, []int{0, 1, 64, 65, 128, 129}, 5, "[[0] [128] [1 129] [64] [65]]"},
		{twoSockets, []int{5, 6, 7, 8, 9, 10}, 3, "[[5] [6 7] [8 9 10]]"},
		{topologytest.Interleaved().Sysfs(), []int{0, 2, 32, 34}, 4, "[[0] [32] [2] [34]]"},
		{topologytest.Arm().Sysfs(), []int{2, 3, 4, 5, 6, 7}, 3, "[[2 3] [4 5] [6 7]]"},
		{fstest.MapFS{}, []int{8, 9, 10, 11}, 2, "[[8 9] [10 11]]"},
	} {
		if got := fmt.Sprint(divide(topology.Read(test.sysfs, test.mask), test.ranks)); got != test.want {
			t.Errorf("%d ranks on %v: got %s, want %s", test.ranks, test.mask, got, test.want)
		}
	}
}

func TestSharesOfAnyNumberOfRanks(t *testing.T) {
	for name, h := range map[string]topologytest.Host{
		"two sockets": topologytest.TwoSockets(), "interleaved": topologytest.Interleaved(),
		"sub-NUMA": topologytest.SubNUMA(), "arm64": topologytest.Arm(),
	} {
		sysfs := h.Sysfs()
		all := rand.New(rand.NewPCG(1, 2)).Perm(h.Cores * h.Threads)
		for _, mask := range [][]int{all, all[:len(all)/3]} {
			cpus := topology.Read(sysfs, mask)
			for ranks := 1; ranks <= len(mask); ranks++ {
				if err := checkShares(h, mask, ranks, divide(cpus, ranks)); err != nil {
					t.Fatalf("%s, %d ranks on %d CPUs: %v", name, ranks, len(mask), err)
				}
			}
		}
	}
}

func checkShares(h topologytest.Host, mask []int, ranks int, shares [][]int) error {
	given := slices.Concat(shares...)
	if len(shares) != ranks || !slices.Equal(slices.Sorted(slices.Values(given)), slices.Sorted(slices.Values(mask))) {
		return fmt.Errorf("%v does not divide the mask", shares)
	}
	coreOf := map[int]int{}
	for core := range h.Cores {
		for thread := range h.Threads {
			coreOf[h.Number(core, thread)] = core
		}
	}
	if !slices.IsSortedFunc(given, func(a, b int) int { return coreOf[a] - coreOf[b] }) {
		return fmt.Errorf("%v is out of order", shares)
	}
	ranksOn := map[int]int{} // by core
	for rank, share := range shares {
		if len(share) == 0 {
			return fmt.Errorf("rank %d has no CPU", rank)
		}
		for i, cpu := range share {
			if i == 0 || coreOf[cpu] != coreOf[share[i-1]] {
				ranksOn[coreOf[cpu]]++
			}
		}
	}
	for core, count := range ranksOn {
		if count > 1 && ranks <= len(ranksOn) {
			return fmt.Errorf("core %d is split, though there is one for each rank", core)
		}
	}
	for rank := 1; rank < ranks; rank++ {
		before, after := shares[rank-1], shares[rank]
		for _, cores := range []int{1, h.CoresPerDomain, h.CoresPerNode, h.CoresPerSocket} {
			part := func(cpu int) int { return coreOf[cpu] / cores }
			sharePart := part(before[len(before)-1]) == part(after[0])
			if sharePart && part(before[0]) != part(after[len(after)-1]) {
				return fmt.Errorf("%v and %v share a group of %d cores, and reach outside it", before, after, cores)
			}
		}
	}
	return nil
}
