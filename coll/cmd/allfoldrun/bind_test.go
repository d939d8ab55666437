//go:build linux

package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestBinding(t *testing.T) {
	allowed, err := allowedCPUs()
	if err != nil {
		t.Fatal(err)
	}
	cpus := cpuNumbers(allowed)
	if len(cpus) != runtime.NumCPU() {
		t.Fatalf("the allowed CPUs are %v, but the runtime counts %d", allowed, runtime.NumCPU())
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
