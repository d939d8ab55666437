//go:build linux

// Command scalebench shows how the cost of making communicators, and of failures, grows with
// the number of ranks: on goroutines, and on processes of this host over shared memory and TCP.
//
// Each figure is the median of some fresh jobs, and counts all ranks together. Memory is what
// they allocate, and what shared memory they touch. Connections are those that the
// job has made, and those of them that are open at the end.
// The row Nothing is the cost of measuring, and Barrier shows what the machine does to a plain call.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

var (
	goroutineRanks = flag.String("goroutines", "1000,10000", "the small and the large number of goroutine ranks")
	processRanks   = flag.String("processes", "12,128", "the same for processes")
	only           = flag.String("run", "", "a regular expression that selects rows, such as tcp/Shrink")
	repeats        = flag.Int("repeats", 5, "jobs for each figure")
	profile        = flag.String("cpuprofile", "", "a file for the CPU profile of the goroutine ranks")
)

// A cost is that of all ranks together.
type cost struct {
	Wall, CPU time.Duration
	Bytes     int64
	Sockets   int // that are open at the end
	Lost      int // those that a death has closed
}

func allocated() int64 {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return int64(memory.TotalAlloc)
}

// cpuTime reads a process's CPU clock, which does not disturb it.
func cpuTime(pid int) time.Duration {
	const schedulerClock = 2
	var t unix.Timespec
	unix.ClockGettime(int32(^pid<<3|schedulerClock), &t)
	return time.Duration(t.Nano())
}

func median[T cmp.Ordered](costs []cost, field func(cost) T) T {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(field(a), field(b)) })
	return field(costs[len(costs)/2])
}

// measure has the two sizes take turns, so that a change in the machine's speed affects both.
func measure(transport string, op operation, ranks [2]int) (small, large cost, _ error) {
	var costs [2][]cost
	for turn := range 2 * *repeats {
		c, err := runJob(transport, op, ranks[turn%2])
		if err != nil {
			return small, large, fmt.Errorf("%s on %d ranks, %s: %w", op.name, ranks[turn%2], transport, err)
		}
		costs[turn%2] = append(costs[turn%2], c)
	}
	return medians(costs[0]), medians(costs[1]), nil
}

func runJob(transport string, op operation, ranks int) (cost, error) {
	if transport == "goroutines" {
		return onGoroutines(op, ranks)
	}
	return onProcesses(op, ranks, transport)
}

func medians(costs []cost) cost {
	return cost{
		median(costs, func(c cost) time.Duration { return c.Wall }), median(costs, func(c cost) time.Duration { return c.CPU }),
		median(costs, func(c cost) int64 { return c.Bytes }), median(costs, func(c cost) int { return c.Sockets }),
		median(costs, func(c cost) int { return c.Lost }),
	}
}

func growth(small, large, unit float64, digits int) string {
	if small <= 0 {
		return "none"
	}
	return fmt.Sprintf("%.*f → %.*f (%.1f×)", digits, small/unit, digits, large/unit, large/small)
}

func table(transport, sizes string, selected *regexp.Regexp) error {
	var ranks [2]int
	if _, err := fmt.Sscanf(sizes, "%d,%d", &ranks[0], &ranks[1]); err != nil || min(ranks[0], ranks[1]) < 2 {
		return fmt.Errorf("the ranks are %q; want two numbers from 2, with a comma", sizes)
	}
	heading := fmt.Sprintf("\n| %s, %d → %d | Time, ms | CPU, ms | Memory, MiB | Connections made | Open |\n|---|--:|--:|--:|--:|--:|\n", transport, ranks[0], ranks[1])
	for _, op := range operations {
		if !selected.MatchString(transport + "/" + op.name) {
			continue
		}
		small, large, err := measure(transport, op, ranks)
		if err != nil {
			return err
		}
		fmt.Printf("%s| %s |\n", heading, strings.Join([]string{
			op.name, growth(float64(small.Wall), float64(large.Wall), 1e6, 1), growth(float64(small.CPU), float64(large.CPU), 1e6, 1),
			growth(float64(small.Bytes), float64(large.Bytes), 1<<20, 2),
			growth(float64(small.Sockets+small.Lost), float64(large.Sockets+large.Lost), 2, 0), growth(float64(small.Sockets), float64(large.Sockets), 2, 0),
		}, " | "))
		heading = ""
	}
	return nil
}

func run() error {
	if name := os.Getenv(operationVariable); name != "" {
		return serve(name)
	}
	flag.Parse()
	selected, err := regexp.Compile(*only)
	if err != nil || *repeats < 1 {
		return cmp.Or(err, fmt.Errorf("-repeats is %d; want 1 or more", *repeats))
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	for _, t := range [][2]string{{"goroutines", *goroutineRanks}, {"shm", *processRanks}, {"tcp", *processRanks}} {
		if err := table(t[0], t[1], selected); err != nil {
			return err
		}
	}
	return nil
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}
