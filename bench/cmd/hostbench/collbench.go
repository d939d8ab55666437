//go:build linux

package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A measurement is what collbench prints for one size.
type measurement struct {
	bytes     int
	time      time.Duration
	algorithm string
}

// buildCollbench builds the ranks' program into dir.
func buildCollbench(ctx context.Context, dir string) (binary string, err error) {
	binary = filepath.Join(dir, "collbench")
	out, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/allfold/allfold/bench/cmd/collbench").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building collbench, which works only in the bench directory: %w\n%s", err, out)
	}
	return binary, nil
}

func (o options) collbenchCommand(binary string, c collective) []string {
	return []string{binary, "-sync", "-collective", c.id, "-sizes", strconv.Itoa(o.bytes), "-type", o.elem, "-algorithm", o.algorithm}
}

// parseMeasurement reads the last line of collbench's table.
func parseMeasurement(table string) (m measurement, err error) {
	table = strings.TrimSpace(table)
	var micros, gigabytes float64
	if _, err := fmt.Sscan(table[strings.LastIndexByte(table, '\n')+1:], &m.bytes, &micros, &gigabytes, &m.algorithm); err != nil {
		return m, fmt.Errorf("reading collbench's output %q: %w", table, err)
	}
	m.time = time.Duration(micros * float64(time.Microsecond))
	return m, nil
}

// checkType asks collbench, which has the list of types, whether it knows -type.
func (o options) checkType(ctx context.Context, binary string) error {
	out, err := exec.CommandContext(ctx, binary, "-type", o.elem, "-h").CombinedOutput()
	if complaint, _, _ := strings.Cut(string(out), "\n"); err != nil {
		return fmt.Errorf("collbench: %s (%w)", complaint, err)
	}
	return nil
}
