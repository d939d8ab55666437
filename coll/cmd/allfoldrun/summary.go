package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
	"time"
)

const shownCalls, shownRanks = 10, 5

// A summary adds up a trace's time by call, and its waits by the rank that was waited for.
type summary struct {
	calls  map[string]tally
	blamed map[int]tally
}

// A tally counts calls. Times are in microseconds.
type tally struct {
	count                  int
	total, longest, waited float64
}

func (t tally) plus(duration, waited float64) tally {
	return tally{t.count + 1, t.total + duration, max(t.longest, duration), t.waited + waited}
}

func newSummary() *summary { return &summary{map[string]tally{}, map[int]tally{}} }

func (s *summary) add(e event) {
	if e.Phase != "X" {
		return
	}
	s.calls[e.Name] = s.calls[e.Name].plus(e.Duration, e.Args.Waited)
	if rank := e.Args.For; rank != nil && e.Args.Waited > 0 {
		s.blamed[*rank] = s.blamed[*rank].plus(e.Args.Waited, 0)
	}
}

func (s *summary) print(w io.Writer, file string) {
	if len(s.calls) == 0 {
		fmt.Fprintf(w, "allfoldrun: no rank has recorded a call in %s\n", file)
		return
	}
	fmt.Fprintf(w, "allfoldrun: wrote %s; times are summed over this host's ranks\n", file)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "call\tcalls\ttime\tmean\tlongest\twaiting")
	for _, name := range largest(s.calls, shownCalls) {
		t := s.calls[name]
		fmt.Fprintf(table, "%s\t%d\t%v\t%v\t%v\t%v\n", name, t.count, rounded(t.total), rounded(t.total/float64(t.count)), rounded(t.longest), rounded(t.waited))
	}
	if len(s.blamed) > 0 {
		fmt.Fprintln(table, "\nwaited for\tcalls\ttime\tmean\tlongest")
	}
	for _, rank := range largest(s.blamed, shownRanks) {
		t := s.blamed[rank]
		fmt.Fprintf(table, "rank %d\t%d\t%v\t%v\t%v\n", rank, t.count, rounded(t.total), rounded(t.total/float64(t.count)), rounded(t.longest))
	}
	table.Flush()
}

// largest returns the keys of the n largest totals, in order.
func largest[K cmp.Ordered](tallies map[K]tally, n int) []K {
	keys := slices.SortedFunc(maps.Keys(tallies), func(a, b K) int {
		return cmp.Or(cmp.Compare(tallies[b].total, tallies[a].total), cmp.Compare(a, b))
	})
	return keys[:min(n, len(keys))]
}

// rounded keeps three digits.
func rounded(microseconds float64) time.Duration {
	d := time.Duration(microseconds * float64(time.Microsecond))
	unit := time.Nanosecond
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}
