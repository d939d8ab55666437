package main

import "slices"

// divide gives each rank its own run of CPUs. It splits no core, unless ranks outnumber cores.
// cores lists the CPUs of each, and there is at least one CPU for each rank.
func divide(cores [][]int, ranks int) (shares [][]int) {
	if ranks > len(cores) {
		cores = slices.Collect(slices.Chunk(slices.Concat(cores...), 1))
	}
	for rank := range ranks {
		shares = append(shares, slices.Concat(cores[rank*len(cores)/ranks:(rank+1)*len(cores)/ranks]...))
	}
	return shares
}
