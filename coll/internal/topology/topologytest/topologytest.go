// Package topologytest makes up hosts, and their sysfs trees.
package topologytest

import (
	"fmt"
	"strconv"
	"strings"
	"testing/fstest"
)

// A Host is a regular machine. Its cores are counted from 0, so that those of a domain, a node and a socket are adjacent.
type Host struct {
	Cores, Threads                               int
	CoresPerDomain, CoresPerNode, CoresPerSocket int
	L3KiB                                        int                        // with 0 no L3 is listed, and the domains are clusters
	Number                                       func(core, thread int) int // of a CPU
}

// TwoSockets has eight domains of eight cores in each socket, and Linux's usual numbers: first threads, then second ones.
func TwoSockets() Host {
	return Host{128, 2, 8, 64, 64, 32 << 10, func(core, thread int) int { return 128*thread + core }}
}

// Interleaved is TwoSockets with two nodes in each socket. Siblings are adjacent, and cores are numbered across the domains in turn.
func Interleaved() Host {
	return Host{128, 2, 8, 32, 64, 32 << 10, func(core, thread int) int { return 2*(core%8*16+core/8) + thread }}
}

// SubNUMA has an L3 in each of two sockets, which two nodes share. The sockets' cores are numbered in turn.
func SubNUMA() Host {
	return Host{24, 2, 12, 6, 12, 48 << 10, func(core, thread int) int { return 24*thread + core%12*2 + core/12 }}
}

// Arm is a server of two nodes, with clusters of four cores, no SMT and no L3 listed.
func Arm() Host {
	return Host{80, 1, 4, 40, 80, 0, func(core, _ int) int { return core }}
}

// Sysfs returns the host's /sys/devices/system.
func (h Host) Sysfs() fstest.MapFS {
	sysfs := fstest.MapFS{}
	write := func(path, text string) { sysfs[path] = &fstest.MapFile{Data: []byte(text + "\n")} }
	write("cpu/online", fmt.Sprint("0-", h.Cores*h.Threads-1))
	write("node/online", fmt.Sprint("0-", h.Cores/h.CoresPerNode-1))
	for core := range h.Cores {
		write(fmt.Sprintf("node/node%d/cpulist", core/h.CoresPerNode), h.list(core, h.CoresPerNode))
		for thread := range h.Threads {
			dir := fmt.Sprintf("cpu/cpu%d/", h.Number(core, thread))
			write(dir+"topology/physical_package_id", strconv.Itoa(core/h.CoresPerSocket))
			write(dir+"topology/thread_siblings_list", h.list(core, 1))
			write(dir+"cache/index2/level", "2")
			write(dir+"cache/index2/size", "1024K")
			write(dir+"cache/index2/shared_cpu_list", h.list(core, 1))
			if h.L3KiB == 0 {
				write(dir+"topology/cluster_cpus_list", h.list(core, h.CoresPerDomain))
				continue
			}
			write(dir+"topology/cluster_cpus_list", h.list(core, 1))
			write(dir+"cache/index3/level", "3")
			write(dir+"cache/index3/size", fmt.Sprint(h.L3KiB, "K"))
			write(dir+"cache/index3/shared_cpu_list", h.list(core, h.CoresPerDomain))
		}
	}
	return sysfs
}

// list names the CPUs of the group of so many cores that has this one.
func (h Host) list(core, cores int) string {
	inGroup := make([]bool, h.Cores*h.Threads)
	for i := range cores {
		for thread := range h.Threads {
			inGroup[h.Number(core/cores*cores+i, thread)] = true
		}
	}
	var items []string
	for cpu, in := range inGroup {
		if in {
			items = append(items, strconv.Itoa(cpu))
		}
	}
	return strings.Join(items, ",")
}
