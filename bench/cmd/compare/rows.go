package main

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A medium is what allfold's ranks are.
type medium int

const (
	goroutines medium = iota
	processes
	processesOverTCP
)

// A row is one case of the comparison, with its targets for the faster peer's time over ours.
type row struct {
	id, title   string
	mean, least float64
	sizes       []int
	ranks       int
	medium      medium
	peerCase    string
	flags       string // collbench's
}

var (
	localSizes      = []int{64, 4 << 10, 128 << 10, 4 << 20, 64 << 20}
	collectiveSizes = []int{16, 1 << 10, 32 << 10, 1 << 20, 16 << 20, 64 << 20}
	packSizes       = []int{2 << 10, 8 << 10, 32 << 10}
	opSizes         = []int{2 << 10, 8 << 10}
)

var rows = []row{
	{"goroutines", "Allreduce, goroutines", 2, 1.1, collectiveSizes, 2, goroutines, "allreduce", ""},
	{"processes", "Allreduce, processes", 1.75, 1.05, collectiveSizes, 2, processes, "allreduce", ""},
	{"tcp", "Allreduce, loopback TCP", 1, 0.75, collectiveSizes, 2, processesOverTCP, "allreduce", ""},
	{"strided", "Allreduce at stride 2, goroutines", 2.5, 1.1, collectiveSizes, 2, goroutines, "allreduce-strided", "-layout stride2"},
	{"crowded", "Allreduce, 8 goroutines", 3, 1.5, collectiveSizes, 8, goroutines, "allreduce", ""},
	{"inplace", "Allreduce in place, processes", 1.75, 1, collectiveSizes, 2, processes, "allreduce-inplace", "-inplace"},
	{"reducescatter", "ReduceScatter, processes", 1.75, 1, collectiveSizes, 2, processes, "reducescatter", "-collective reducescatter"},
	{"alltoall", "Alltoall, processes", 1.2, 0.85, collectiveSizes, 2, processes, "alltoall", "-collective alltoall"},
	{"scatter", "Scatter, processes", 1.2, 0.85, collectiveSizes, 2, processes, "scatter", "-collective scatter"},
	{"bcast", "Bcast, processes", 1.2, 0.85, collectiveSizes, 2, processes, "bcast", "-collective bcast"},
	{"local-sum", "Reduce-local Sum", 1.2, 0.85, localSizes, 1, goroutines, "local-sum", "-collective local"},
	{"local-max", "Reduce-local Max", 1.2, 0.85, localSizes, 1, goroutines, "local-max", "-collective local -op max"},
	packRow("stride2", "stride 2"), packRow("field", "3 of 7 fields"), packRow("column", "a column"), packRow("face", "a 3-D face"),
	opRow("affine", "affine map"), opRow("matrix", "2x2 product"), opRow("nonzero", "last nonzero"),
}

func packRow(layout, title string) row {
	return row{"pack-" + layout, "Copy against MPI_Pack, " + title, 1, 0, packSizes, 1, goroutines, "pack-" + layout, "-collective pack -layout " + layout}
}

func opRow(op, title string) row {
	return row{"op-" + op, "opgen against a C op, " + title, 1, 0, opSizes, 1, goroutines, "op-" + op, "-collective local -type op-" + op}
}

func (r row) sizeArgs() (args []string) {
	for _, size := range r.sizes {
		args = append(args, strconv.Itoa(size))
	}
	return args
}

// command runs allfold's side with the programs in dir.
func (r row) command(dir string) []string {
	ranks := strconv.Itoa(r.ranks)
	launcher := map[medium][]string{
		processes:        {filepath.Join(dir, "allfoldrun"), "-n", ranks},
		processesOverTCP: {"env", "ALLFOLD_TRANSPORT=tcp", filepath.Join(dir, "allfoldrun"), "-n", ranks},
	}[r.medium]
	bench := []string{filepath.Join(dir, "collbench"), "-format", "benchstat", "-n", ranks, "-sizes", strings.Join(r.sizeArgs(), ",")}
	return slices.Concat(launcher, bench, strings.Fields(r.flags))
}
