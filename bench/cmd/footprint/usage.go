//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
)

func cpuTime() time.Duration {
	var u syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &u)
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

// peakMemory does not use getrusage, whose peak includes the launcher's from before exec.
func peakMemory() (int64, error) { return procBytes("/proc/self/status", "VmHWM") }

func availableMemory() (int64, error) { return procBytes("/proc/meminfo", "MemAvailable") }

// procBytes reads a line such as "VmHWM: 12 kB".
func procBytes(path, field string) (int64, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	var kib int64
	_, rest, _ := strings.Cut(string(text), field+":")
	if _, err := fmt.Sscan(rest, &kib); err != nil {
		return 0, fmt.Errorf("reading %s in %s: %w", field, path, err)
	}
	return kib << 10, nil
}
