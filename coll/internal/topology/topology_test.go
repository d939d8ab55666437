package topology

import (
	"slices"
	"testing"
	"testing/fstest"

	"github.com/allfold/allfold/coll/internal/topology/topologytest"
)

func TestReadDescribesEachCPUInOrder(t *testing.T) {
	for name, h := range map[string]topologytest.Host{
		"two sockets": topologytest.TwoSockets(), "interleaved": topologytest.Interleaved(),
		"sub-NUMA": topologytest.SubNUMA(), "arm64": topologytest.Arm(),
	} {
		var want []CPU
		for core := range h.Cores {
			for thread := range h.Threads {
				want = append(want, CPU{
					Number: h.Number(core, thread), Core: h.Number(core, 0), Domain: h.Number(core-core%h.CoresPerDomain, 0),
					L3Bytes: h.L3KiB << 10, Node: core / h.CoresPerNode, Socket: core / h.CoresPerSocket,
				})
			}
		}
		sysfs := h.Sysfs()
		if got := Read(sysfs, Online(sysfs)); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestMissingAndMalformedFilesHaveDefaults(t *testing.T) {
	sysfs := fstest.MapFS{
		"cpu/cpu1/topology/thread_siblings_list": {Data: []byte("7\n")},
		"cpu/cpu1/topology/physical_package_id":  {Data: []byte("-1\n")},
		"cpu/cpu2/cache/index0/level":            {Data: []byte("3\n")},
		"cpu/cpu2/cache/index0/shared_cpu_list":  {Data: []byte("2-3\n")},
	}
	want := []CPU{{}, {Number: 1, Core: 1, Domain: 1}, {Number: 2, Core: 2, Domain: 2}, {Number: 3, Core: 3, Domain: 2}}
	if got := Read(sysfs, []int{0, 1, 2, 3}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLists(t *testing.T) {
	for text, want := range map[string][]int{
		"0\n": {0}, "0-2,8,10-11\n": {0, 1, 2, 8, 10, 11},
		"": nil, "3-1": nil, "1,1": nil, "0-": nil, "x": nil, "0-4000000000": nil,
	} {
		if got := Online(fstest.MapFS{"cpu/online": {Data: []byte(text)}}); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}
