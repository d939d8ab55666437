package main

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/cpuid/v2"
)

// ratios returns the fastest of some series' times over ours, for each size. It divides
// within each round before it takes the median, because the machine drifts between rounds.
func (r result) ratios(others ...*series) (ratios []float64) {
	for _, size := range r.sizes {
		best := math.Inf(1)
		for _, s := range others {
			byRound := slices.Clone(s.samples[size])
			for round, ours := range r.ours.samples[size] {
				byRound[round] /= ours
			}
			best = min(best, median(byRound))
		}
		ratios = append(ratios, best)
	}
	return ratios
}

func median(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }

func geometricMean(xs []float64) float64 {
	product := 1.0
	for _, x := range xs {
		product *= x
	}
	return math.Pow(product, 1/float64(len(xs)))
}

func sizeName(bytes int) string {
	switch {
	case bytes >= 1<<20 && bytes%(1<<20) == 0:
		return fmt.Sprint(bytes>>20, " MiB")
	case bytes >= 1<<10 && bytes%(1<<10) == 0:
		return fmt.Sprint(bytes>>10, " KiB")
	}
	return fmt.Sprint(bytes, " B")
}

func threeDigits(x float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func printMachine() {
	fmt.Printf("CPU: %s, %d logical cores\n\n", cmp.Or(cpuid.CPU.BrandName, runtime.GOARCH), runtime.NumCPU())
}

func (r result) printTimes() {
	line := func(label string, cell func(i, size int) string) {
		fmt.Printf("| %-44s |", label)
		for i, size := range r.sizes {
			fmt.Printf(" %7s |", cell(i, size))
		}
		fmt.Println()
	}
	line(r.title+", µs", func(_, size int) string { return sizeName(size) })
	line("---", func(int, int) string { return "--:" })
	for _, s := range r.all() {
		line(s.name, func(_, size int) string { return threeDigits(median(s.samples[size]) / 1000) })
	}
	ratioLine := func(label string, ratios []float64) {
		line(label, func(i, _ int) string { return fmt.Sprintf("%.2f", ratios[i]) })
	}
	if r.peers != nil {
		ratioLine("ratio", r.ratios(r.peers...))
	}
	if r.baseline != nil {
		ratioLine("ratio to the baseline", r.ratios(r.baseline))
	}
	fmt.Println()
}

// againstPeers returns the summary's mean, least, target and verdict.
func (r result) againstPeers() []string {
	if r.peers == nil {
		return make([]string, 4)
	}
	ratios := r.ratios(r.peers...)
	mean, least, verdict := geometricMean(ratios), slices.Min(ratios), "met"
	if mean < r.mean || least < r.least {
		verdict = "missed"
	}
	target := strings.TrimSuffix(fmt.Sprint(r.mean, " / ", r.least), " / 0")
	return []string{fmt.Sprintf("%.2f", mean), fmt.Sprintf("%.2f", least), target, verdict}
}

func printSummary(results []result) {
	withPeers := slices.ContainsFunc(results, func(r result) bool { return r.peers != nil })
	head, rule := "| Case |", "|---|"
	if withPeers {
		head, rule = head+" Mean | Least | Target | |", rule+"--:|--:|--:|---|"
	}
	if i := slices.IndexFunc(results, func(r result) bool { return r.baseline != nil }); i >= 0 {
		head, rule = head+" Against "+results[i].baseline.name+" |", rule+"--:|"
	}
	fmt.Printf("%s\n%s\n", head, rule)
	for _, r := range results {
		cells := []string{r.title}
		if withPeers {
			cells = append(cells, r.againstPeers()...)
		}
		if r.baseline != nil {
			ratios := r.ratios(r.baseline)
			cells = append(cells, fmt.Sprintf("%.2f / %.2f", geometricMean(ratios), slices.Min(ratios)))
		}
		fmt.Println("|", strings.Join(cells, " | "), "|")
	}
}
