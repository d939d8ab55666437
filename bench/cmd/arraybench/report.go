package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// A result is a case with its times, and the best other side's time over ours.
type result struct {
	benchCase
	times times
	ratio float64
}

func newResult(c benchCase, t times) result {
	best := math.Inf(1)
	for side, ns := range t {
		if side != ours {
			best = min(best, ns)
		}
	}
	return result{c, t, best / t[ours]}
}

func againstLoops(cases []benchCase, rounds int) error {
	return againstBaseline(cases, rounds, "Loop")
}

func againstWorkers(cases []benchCase, rounds int) error {
	return againstBaseline(cases, rounds, "One worker")
}

// againstBaseline prints first the cases that are furthest below their targets.
func againstBaseline(cases []benchCase, rounds int, baseline string) error {
	var results []result
	for _, c := range cases {
		t, err := measure(c, rounds, func(t trial) (times, error) { return times{baseline: bestTime(t.baseline)}, nil })
		if err != nil {
			return err
		}
		results = append(results, newResult(c, t))
	}
	slices.SortStableFunc(results, func(a, b result) int { return cmp.Compare(a.ratio/a.target, b.ratio/b.target) })
	fmt.Printf("\n| Case | Elements | Ours | %s | Ratio | Target |\n|---|--:|--:|--:|--:|--:|\n", baseline)
	misses := 0
	for _, r := range results {
		fmt.Printf("| %s | %d | %.0f | %.0f | %.2f | %g |\n", r.name, r.n, r.times[ours], r.times[baseline], r.ratio, r.target)
		if r.ratio < r.target {
			misses++
		}
	}
	fmt.Printf("\n%d of %d are below their targets.\n", misses, len(results))
	return nil
}

func againstLibraries(cases []benchCase, rounds int) error {
	libraries, err := startLibraries()
	if err != nil {
		return err
	}
	defer libraries.stop()
	bySize := map[int][]result{}
	for _, c := range cases {
		t, err := measure(c, rounds, func(trial) (times, error) { return libraries.time(c) })
		if err != nil {
			return err
		}
		bySize[c.n] = append(bySize[c.n], newResult(c, t))
	}
	printLibraries(bySize[inCache], 2, 1)
	printLibraries(bySize[inMemory], 1.5, 0.9)
	return nil
}

func printLibraries(results []result, meanTarget, worstTarget float64) {
	if len(results) == 0 {
		return
	}
	fmt.Printf("\n| %d elements | Ours | NumPy | Arrow | PyTorch | Ratio to the best |\n|---|--:|--:|--:|--:|--:|\n", results[0].n)
	logSum, worst := 0.0, math.Inf(1)
	for _, r := range results {
		fmt.Printf("| %s |", r.name)
		for _, side := range []string{ours, "NumPy", "Arrow", "PyTorch"} {
			if ns, ok := r.times[side]; ok {
				fmt.Printf(" %.0f", ns)
			}
			fmt.Print(" |")
		}
		fmt.Printf(" %.2f |\n", r.ratio)
		logSum += math.Log(r.ratio)
		worst = min(worst, r.ratio)
	}
	mean := math.Exp(logSum / float64(len(results)))
	fmt.Printf("\nGeometric mean %.2f (target %g), worst %.2f (target %g).\n", mean, meanTarget, worst, worstTarget)
}
