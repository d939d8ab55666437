package main

import (
	"slices"
	"strconv"
	"strings"
)

// A row is one case of the comparison, with its targets for the faster peer's time over ours.
type row struct {
	id, title   string
	mean, least float64
	sizes       []int
	ranks       int
	tcp         bool
	peerCase    string
	flags       string // collbench's
}

var (
	localSizes      = []int{64, 4 << 10, 128 << 10, 4 << 20, 64 << 20}
	packSizes       = []int{2 << 10, 8 << 10, 32 << 10}
	collectiveSizes = []int{16, 1 << 10, 32 << 10, 1 << 20, 16 << 20, 64 << 20}
)

var rows = []row{
	{id: "local-sum", title: "Reduce-local Sum", mean: 1.2, least: 0.85, sizes: localSizes, ranks: 1, peerCase: "local-sum", flags: "-collective local"},
	{id: "local-max", title: "Reduce-local Max", mean: 1.2, least: 0.85, sizes: localSizes, ranks: 1, peerCase: "local-max", flags: "-collective local -op max"},
	{id: "goroutines", title: "Allreduce, goroutines", mean: 2, least: 1.1, sizes: collectiveSizes, ranks: 2, peerCase: "allreduce"},
	{id: "strided", title: "Allreduce at stride 2, goroutines", mean: 2.5, least: 1.1, sizes: collectiveSizes, ranks: 2, peerCase: "allreduce-strided", flags: "-layout stride2"},
	{id: "crowded", title: "Allreduce, 8 goroutines, against Open MPI", mean: 3, least: 1.5, sizes: collectiveSizes, ranks: 8, peerCase: "allreduce"},
	packRow("stride2", "stride 2"), packRow("field", "3 of 7 fields"), packRow("column", "a column"), packRow("face", "a 3-D face"),
}

func packRow(layout, title string) row {
	return row{
		id: "pack-" + layout, title: "Copy against MPI_Pack, " + title, mean: 1, sizes: packSizes, ranks: 1,
		peerCase: "pack-" + layout, flags: "-collective pack -layout " + layout,
	}
}

func (r row) sizeArgs() (args []string) {
	for _, size := range r.sizes {
		args = append(args, strconv.Itoa(size))
	}
	return args
}

func (r row) command(collbench string) []string {
	return slices.Concat([]string{collbench, "-n", strconv.Itoa(r.ranks), "-sizes", strings.Join(r.sizeArgs(), ",")}, strings.Fields(r.flags))
}
