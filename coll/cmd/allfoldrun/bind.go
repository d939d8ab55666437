package main

import (
	"slices"

	"github.com/allfold/allfold/coll/internal/topology"
)

// A level names the part of the host that a CPU is in.
type level func(topology.CPU) int

// levels go from the widest to the narrowest.
var levels = []level{
	func(c topology.CPU) int { return c.Socket },
	func(c topology.CPU) int { return c.Node },
	func(c topology.CPU) int { return c.Domain },
	func(c topology.CPU) int { return c.Core },
	func(c topology.CPU) int { return c.Number },
}

// divide gives each rank the numbers of its own CPUs, of which there is at least one for each.
// The ranks of a socket, a NUMA node and an L3 domain are consecutive. No core is split, unless ranks outnumber cores.
func divide(cpus []topology.CPU, ranks int) [][]int { return divideAt(levels, cpus, ranks) }

// divideAt gives each rank whole parts of the first level, or else each part whole ranks.
func divideAt(levels []level, cpus []topology.CPU, ranks int) (shares [][]int) {
	parts := topology.GroupBy(cpus, levels[0])
	if ranks <= len(parts) {
		for rank := range ranks {
			own := parts[rank*len(parts)/ranks : (rank+1)*len(parts)/ranks]
			shares = append(shares, cpuNumbers(slices.Concat(own...)))
		}
		return shares
	}
	for i, count := range apportion(parts, ranks) {
		shares = append(shares, divideAt(levels[1:], parts[i], count)...)
	}
	return shares
}

// apportion returns how many ranks each part gets: one, and then each further rank goes where that leaves a rank the most cores.
func apportion(parts [][]topology.CPU, ranks int) []int {
	counts, cores := make([]int, len(parts)), make([]int, len(parts))
	for i, part := range parts {
		counts[i], cores[i] = 1, topology.CountCores(part)
	}
	for range ranks - len(parts) {
		best := -1
		for i, part := range parts {
			hasRoom := counts[i] < len(part)
			if hasRoom && (best < 0 || cores[i]*(counts[best]+1) > cores[best]*(counts[i]+1)) {
				best = i
			}
		}
		counts[best]++
	}
	return counts
}

func cpuNumbers(cpus []topology.CPU) (numbers []int) {
	for _, cpu := range cpus {
		numbers = append(numbers, cpu.Number)
	}
	return numbers
}
