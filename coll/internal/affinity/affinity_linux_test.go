package affinity

import (
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// allowedCPUs locks the test to its thread, which ends with it.
func allowedCPUs(t *testing.T) (allowed unix.CPUSet) {
	runtime.LockOSThread()
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		t.Fatal(err)
	}
	return allowed
}

// The kernel may move a thread at any time, so each outcome has to hold only in most trials.
func TestOnlyARankThatSharesItsCPUMoves(t *testing.T) {
	allowed := allowedCPUs(t)
	const trials = 100
	for _, shared := range []bool{false, true} {
		moves := 0
		for range trials {
			cpus := make([]atomic.Int32, 3)
			table, before := NewTable(cpus, 2), currentCPU()
			if shared {
				NewTable(cpus, 0).Record()
			}
			if table.Separate(time.Second); int(cpus[2].Load())-1 != before {
				moves++
			}
		}
		if want := shared && allowed.Count() > 1; moves > trials/2 != want {
			t.Errorf("shared %v, on %d CPUs: moved in %d trials of %d", shared, allowed.Count(), moves, trials)
		}
		if after := allowedCPUs(t); after != allowed {
			t.Fatalf("the thread is left on %d CPUs of %d", after.Count(), allowed.Count())
		}
	}
}

func TestABoundRankStaysAndTriesLessOften(t *testing.T) {
	allowedCPUs(t)
	var bound unix.CPUSet
	cpu := currentCPU()
	bound.Set(cpu)
	if err := unix.SchedSetaffinity(0, &bound); err != nil {
		t.Fatal(err)
	}
	cpus := make([]atomic.Int32, 2)
	NewTable(cpus, 0).Record()
	table := NewTable(cpus, 1)
	var tries []time.Duration
	try := func(from, to time.Duration) {
		for ms := from; ms < to; ms++ {
			if table.Separate(ms * time.Millisecond); table.movedAt == ms*time.Millisecond {
				tries = append(tries, ms)
			}
		}
	}
	try(1, 4000)
	try(9000, 9004)
	if want := []time.Duration{1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2024, 3024, 9000, 9001, 9003}; !slices.Equal(tries, want) {
		t.Errorf("tried at %d ms, want %d", tries, want)
	}
	if allowedCPUs(t) != bound || int(cpus[1].Load())-1 != cpu {
		t.Errorf("bound to CPU %d, and now on %d", cpu, cpus[1].Load()-1)
	}
}
