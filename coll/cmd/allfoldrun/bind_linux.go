package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// allowedCores returns the CPUs that the launcher may run on, by core. A socket's cores are adjacent.
func allowedCores() (cores [][]int, _ error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, os.NewSyscallError("sched_getaffinity", err)
	}
	var cpus []int
	for cpu := 0; len(cpus) < allowed.Count(); cpu++ {
		if allowed.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return groupByCore(os.DirFS("/sys/devices/system/cpu"), cpus), nil
}

// groupByCore takes each CPU for a core if sysfs does not say.
func groupByCore(sysfs fs.FS, cpus []int) (cores [][]int) {
	topology := func(cpu int, name string) string {
		text, _ := fs.ReadFile(sysfs, fmt.Sprintf("cpu%d/topology/%s", cpu, name))
		return strings.TrimSpace(string(text))
	}
	index, sockets := map[string]int{}, map[int]int{}
	for _, cpu := range cpus {
		siblings := cmp.Or(topology(cpu, "thread_siblings_list"), strconv.Itoa(cpu))
		if _, seen := index[siblings]; !seen {
			index[siblings], cores = len(cores), append(cores, nil)
			sockets[cpu], _ = strconv.Atoi(topology(cpu, "physical_package_id"))
		}
		cores[index[siblings]] = append(cores[index[siblings]], cpu)
	}
	slices.SortStableFunc(cores, func(a, b []int) int { return cmp.Compare(sockets[a[0]], sockets[b[0]]) })
	return cores
}

// startOn calls start with this thread bound to some CPUs, so that the process which it starts inherits them.
func startOn(cpus []int, start func() error) error {
	var before, set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	if err := cmp.Or(unix.SchedGetaffinity(0, &before), unix.SchedSetaffinity(0, &set)); err != nil {
		return fmt.Errorf("binding to the CPUs %v: %w", cpus, err)
	}
	defer unix.SchedSetaffinity(0, &before)
	return start()
}
