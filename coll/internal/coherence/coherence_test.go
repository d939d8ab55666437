//go:build linux && amd64

package main

import (
	"os"
	"os/exec"
	"testing"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/sched"
)

var bothPaths = []sched.Sharing{sched.AddressSpace, sched.Segment}

func TestMain(m *testing.M) {
	if isGuest() {
		main()
		return
	}
	m.Run()
}

// measure counts the cases under the plugin.
func measure(t *testing.T, cases []Case) map[Case]Counts {
	t.Helper()
	if testing.Short() {
		t.Skip("emulation is slow")
	}
	for _, tool := range []string{emulator, compiler} {
		if _, err := exec.LookPath(tool); err != nil && os.Getenv("CI") == "" {
			t.Skip(err)
		}
	}
	counts := map[Case]Counts{}
	if err := emulate(cases, func(c Case, n Counts) { counts[c] = n }); err != nil {
		t.Fatal(err)
	}
	return counts
}

func TestEveryCollectiveRunsAndIsChecked(t *testing.T) {
	cases, err := parseCases(allCollectives(), "goroutines, Processes", "3,9", "8,4K")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		w, err := newWorld(c)
		if err != nil {
			t.Fatalf("%v: %v", c, err)
		}
		for _, order := range arrivalOrders(c.Ranks) {
			if err := w.call(order); err != nil {
				t.Fatalf("%v: %v", c, err)
			}
			if _, err := w.timeCall(order, 0); err != nil {
				t.Fatalf("%v, timed: %v", c, err)
			}
		}
		for rank, dst := range w.dsts {
			if len(dst) > 0 {
				dst[len(dst)-1]++
				if w.check(rank) == nil {
					t.Errorf("%v: a wrong result of rank %d passes", c, rank)
				}
			}
		}
		w.arena.close()
	}
}

// A goroutine's long Gather copies each block once, so its lines are known without the plugin.
func TestCountsOfASingleCopy(t *testing.T) {
	const ranks, lines, meeting = 12, 1024, 10 * 12
	c := Case{call.Gather, sched.AddressSpace, ranks, lines * lineBytes}
	got := measure(t, []Case{c})[c]
	if extra := got.All - 2*(ranks-1)*lines; extra < 0 || extra > meeting {
		t.Errorf("%v: %+v, want each line of %d blocks to move twice", c, got, ranks-1)
	}
	if extra := got.Crossings - 2*(ranks-8)*lines; extra < 0 || extra > meeting {
		t.Errorf("%v: %+v, want each line of %d blocks to cross twice", c, got, ranks-8)
	}
}

func TestCountsAreDeterministic(t *testing.T) {
	cases := combine(call.Allreduce, bothPaths, []int{9}, []int{8, 128 << 10})
	first, second := measure(t, cases), measure(t, cases)
	for _, c := range cases {
		if first[c] != second[c] {
			t.Errorf("%v: %+v, and then %+v", c, first[c], second[c])
		}
	}
}
