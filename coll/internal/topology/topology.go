// Package topology reads from Linux's sysfs which CPUs share a core, an L3 cache, a NUMA node and a socket.
//
// Containers and emulators hide parts of sysfs, so a missing or malformed file is no error: what it would say has a default.
package topology

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// A CPU is a hardware thread. A core and a domain are each named by the lowest number among their CPUs.
type CPU struct {
	Number int
	Core   int // by default each CPU is a core
	// A domain is the CPUs that share an L3 cache. Where none is listed it is a cluster, or else the core.
	Domain  int
	L3Bytes int // 0 if unknown
	Node    int // by default 0
	Socket  int // by default 0
}

// Sysfs returns this host's /sys/devices/system, which is the tree that Online and Read take.
func Sysfs() fs.FS { return os.DirFS("/sys/devices/system") }

// Online returns the numbers of the CPUs that are online, or nil if sysfs does not say.
func Online(sysfs fs.FS) []int { return readList(sysfs, "cpu/online") }

// Read describes the CPUs with these numbers. Those of each socket, node, domain and core are adjacent in the result,
// except that a domain which spans nodes has a run in each.
func Read(sysfs fs.FS, numbers []int) []CPU {
	nodes := readNodes(sysfs)
	cores, domains := map[int]core{}, map[int]domain{}
	cpus := make([]CPU, len(numbers))
	for i, number := range numbers {
		if _, known := cores[number]; !known {
			c := readCore(sysfs, number)
			setAll(cores, c.cpus, c)
		}
		c := cores[number]
		if _, known := domains[number]; !known {
			d := readDomain(sysfs, number, c)
			setAll(domains, d.cpus, d)
		}
		d := domains[number]
		cpus[i] = CPU{Number: number, Core: c.cpus[0], Domain: d.cpus[0], L3Bytes: d.l3Bytes, Node: nodes[number], Socket: c.socket}
	}
	slices.SortFunc(cpus, func(a, b CPU) int {
		return cmp.Or(a.Socket-b.Socket, a.Node-b.Node, a.Domain-b.Domain, a.Core-b.Core, a.Number-b.Number)
	})
	return cpus
}

// GroupBy splits CPUs by a key, such as their domain. It keeps their order.
func GroupBy(cpus []CPU, key func(CPU) int) (groups [][]CPU) {
	index := map[int]int{}
	for _, cpu := range cpus {
		i, seen := index[key(cpu)]
		if !seen {
			i = len(groups)
			index[key(cpu)] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], cpu)
	}
	return groups
}

// CountCores returns how many cores some CPUs are on.
func CountCores(cpus []CPU) int { return len(GroupBy(cpus, func(c CPU) int { return c.Core })) }

type core struct {
	cpus   []int
	socket int
}

func readCore(sysfs fs.FS, cpu int) core {
	dir := fmt.Sprintf("cpu/cpu%d/topology/", cpu)
	siblings := readList(sysfs, dir+"thread_siblings_list")
	if !slices.Contains(siblings, cpu) {
		siblings = []int{cpu}
	}
	return core{siblings, readNumber(sysfs, dir+"physical_package_id")}
}

type domain struct {
	cpus    []int
	l3Bytes int
}

func readDomain(sysfs fs.FS, cpu int, c core) domain {
	caches, _ := fs.Glob(sysfs, fmt.Sprintf("cpu/cpu%d/cache/index*", cpu))
	for _, dir := range caches {
		if readNumber(sysfs, dir+"/level") != 3 {
			continue
		}
		if sharers := readList(sysfs, dir+"/shared_cpu_list"); slices.Contains(sharers, cpu) {
			return domain{sharers, readSize(sysfs, dir+"/size")}
		}
	}
	if cluster := readList(sysfs, fmt.Sprintf("cpu/cpu%d/topology/cluster_cpus_list", cpu)); slices.Contains(cluster, cpu) {
		return domain{cpus: cluster}
	}
	return domain{cpus: c.cpus}
}

// readNodes returns each CPU's NUMA node.
func readNodes(sysfs fs.FS) map[int]int {
	nodes := map[int]int{}
	for _, node := range readList(sysfs, "node/online") {
		setAll(nodes, readList(sysfs, fmt.Sprintf("node/node%d/cpulist", node)), node)
	}
	return nodes
}

func setAll[V any](byCPU map[int]V, cpus []int, value V) {
	for _, cpu := range cpus {
		byCPU[cpu] = value
	}
}
