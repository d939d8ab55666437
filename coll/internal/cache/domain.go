package cache

import (
	"cmp"
	"io/fs"
	"sync"

	"github.com/klauspost/cpuid/v2"

	"github.com/allfold/allfold/coll/internal/force"
	"github.com/allfold/allfold/coll/internal/topology"
)

// Outgrow reports whether a call in which each of a host's ranks touches so many bytes should write with Stream.
// That pays once the ranks of one L3 domain fill half of its cache, since the call does not have it all to itself.
func Outgrow(bytesPerRank, ranks int) bool {
	return CanStream && force.StreamedResults.Or(hostDomain().outgrownBy(bytesPerRank, ranks))
}

// hostDomain ignores the affinity mask, which says nothing of where the other ranks run.
var hostDomain = sync.OnceValue(func() domain { return tightestDomain(topology.Sysfs(), cpuid.CPU.Cache.L3) })

// A domain is the cores that share an L3 cache.
type domain struct{ l3Bytes, cores, hostCores int }

// guessedL3Bytes stands in where neither sysfs nor cpuid has a size.
const guessedL3Bytes = 32 << 20

// tightestDomain returns the domain with the least cache for each core. If sysfs lists no L3, the host is one domain.
func tightestDomain(sysfs fs.FS, cpuidL3Bytes int) domain {
	cpus := topology.Read(sysfs, topology.Online(sysfs))
	hostCores := topology.CountCores(cpus)
	var tightest domain
	for _, group := range topology.GroupBy(cpus, func(c topology.CPU) int { return c.Domain }) {
		d := domain{group[0].L3Bytes, topology.CountCores(group), hostCores}
		if d.l3Bytes > 0 && (tightest.l3Bytes == 0 || d.l3Bytes/d.cores < tightest.l3Bytes/tightest.cores) {
			tightest = d
		}
	}
	return cmp.Or(tightest, domain{cmp.Or(max(0, cpuidL3Bytes), guessedL3Bytes), 1, 1})
}

func (d domain) outgrownBy(bytesPerRank, ranks int) bool {
	return ranks > 0 && bytesPerRank > d.l3Bytes/2/d.sharers(ranks)
}

// sharers returns the most ranks that the domain can have, given that no core takes another while one has fewer.
func (d domain) sharers(ranks int) int {
	return ranks/d.hostCores*d.cores + min(ranks%d.hostCores, d.cores)
}
