//go:build linux

package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestSharesFollowTheTopology(t *testing.T) {
	// Two sockets of two cores, numbered in turn, and then the cores' second threads.
	sysfs := fstest.MapFS{}
	for cpu := range 8 {
		sysfs[fmt.Sprintf("cpu%d/topology/physical_package_id", cpu)] = &fstest.MapFile{Data: fmt.Appendln(nil, cpu%2)}
		sysfs[fmt.Sprintf("cpu%d/topology/thread_siblings_list", cpu)] = &fstest.MapFile{Data: fmt.Appendf(nil, "%d,%d\n", cpu%4, cpu%4+4)}
	}
	all := []int{0, 1, 2, 3, 4, 5, 6, 7}
	for _, test := range []struct {
		cpus  []int
		ranks int
		want  string
	}{
		{all, 1, "[[0 4 2 6 1 5 3 7]]"},
		{all, 2, "[[0 4 2 6] [1 5 3 7]]"},
		{all, 3, "[[0 4] [2 6] [1 5 3 7]]"},
		{all, 8, "[[0] [4] [2] [6] [1] [5] [3] [7]]"},
		{[]int{1, 2, 5}, 2, "[[2] [1 5]]"},
		{[]int{8, 9, 10, 11}, 2, "[[8 9] [10 11]]"}, // sysfs lacks these
	} {
		if got := fmt.Sprint(divide(groupByCore(sysfs, test.cpus), test.ranks)); got != test.want {
			t.Errorf("%d ranks on %v: got %s, want %s", test.ranks, test.cpus, got, test.want)
		}
	}
}

func TestBinding(t *testing.T) {
	cores, err := allowedCores()
	if err != nil {
		t.Fatal(err)
	}
	cpus := slices.Concat(cores...)
	if len(cpus) != runtime.NumCPU() {
		t.Fatalf("the cores are %v, but there are %d CPUs", cores, runtime.NumCPU())
	}
	var lines []string
	for rank, cpu := range cpus {
		lines = append(lines, fmt.Sprintln(rank, "Cpus_allowed_list:", cpu))
	}
	slices.Sort(lines)
	const show = `echo $ALLFOLD_RANK $(grep Cpus_allowed_list /proc/$$/status)`
	check(t, []scenario{
		{"a CPU each", `allfoldrun -bind sh -c '` + show + `'`, 0, strings.Join(lines, ""), ""},
		{"restarted", `allfoldrun -bind -max-restarts 1 sh -c '[ $ALLFOLD_RESTART_COUNT = 1 ] && ` + show + `'`, 0, strings.Join(lines, ""), "restart 1 of 1"},
		{"not asked", `export ALL=$(grep Cpus_allowed_list /proc/$$/status); allfoldrun -n 2 sh -c 'grep -cx "$ALL" /proc/$$/status'`, 0, "1\n1\n", ""},
		{"a job", `allfoldrun -bind rank`, 0, fmt.Sprintln("sum", len(cpus)*(len(cpus)-1)/2, "of", len(cpus)), ""},
		{"too many", fmt.Sprint("allfoldrun -bind -n ", len(cpus)+1, " true"), statusUsage, "", fmt.Sprint("-n is ", len(cpus)+1)},
	}...)
}
