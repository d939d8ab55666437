package cache

import (
	"math"
	"testing"
	"testing/fstest"

	"github.com/allfold/allfold/coll/internal/topology/topologytest"
)

func TestOnlyADomainsRanksCountAgainstItsCache(t *testing.T) {
	const mib = 1 << 20
	twoSockets := tightestDomain(topologytest.TwoSockets().Sysfs(), 256*mib)
	uneven := topologytest.TwoSockets().Sysfs()
	uneven["cpu/cpu40/cache/index3/size"].Data = []byte("8192K\n")
	for _, test := range []struct {
		name        string
		domain      domain
		ranks, most int // most is the bytes for each rank that still fit
	}{
		{"two ranks", twoSockets, 2, 8 * mib},
		{"a domain's cores", twoSockets, 8, 2 * mib},
		{"all cores", twoSockets, 128, 2 * mib},
		{"all threads", twoSockets, 256, mib},
		{"oversubscribed", twoSockets, 1024, mib / 4},
		{"no overflow", twoSockets, math.MaxInt, 0},
		{"one small cache", tightestDomain(uneven, 0), 128, mib / 2},
		{"nodes that share a cache", tightestDomain(topologytest.SubNUMA().Sysfs(), 0), 24, 2 * mib},
		{"no L3 listed", tightestDomain(topologytest.Arm().Sysfs(), -1), 64, mib / 4},
		{"no sysfs", tightestDomain(fstest.MapFS{}, 8*mib), 4, mib},
	} {
		for bytes, want := range map[int]bool{test.most: false, test.most + 1: true, math.MaxInt: true} {
			if got := test.domain.outgrownBy(bytes, test.ranks); got != want {
				t.Errorf("%s: %d ranks of %d bytes: got %v, want %v", test.name, test.ranks, bytes, got, want)
			}
		}
	}
}

func TestOutgrowOnThisHost(t *testing.T) {
	if Outgrow(64, 2) || Outgrow(64, 0) || Outgrow(math.MaxInt, 2) != CanStream {
		t.Errorf("wrong for the domain %+v", hostDomain())
	}
}
