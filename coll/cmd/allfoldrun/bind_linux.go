package main

import (
	"cmp"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/allfold/allfold/coll/internal/topology"
)

// allowedCPUs returns the CPUs that the launcher may run on, with the core and domain of each.
func allowedCPUs() ([]topology.CPU, error) {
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
	return topology.Read(topology.Sysfs(), cpus), nil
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
