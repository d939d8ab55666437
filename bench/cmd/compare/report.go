package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// ratios returns the faster peer's time over ours, for each size. It divides within
// each round before it takes the median, because the machine drifts between rounds.
func (r result) ratios() (ratios []float64) {
	for _, size := range r.sizes {
		best := math.Inf(1)
		for _, s := range r.series[1:] {
			byRound := slices.Clone(s.samples[size])
			for round, ours := range r.series[0].samples[size] {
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
	case bytes >= 1<<20:
		return fmt.Sprint(bytes>>20, " MiB")
	case bytes >= 1<<10:
		return fmt.Sprint(bytes>>10, " KiB")
	}
	return fmt.Sprint(bytes, " B")
}

func threeDigits(x float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func (r result) printTimes() {
	line := func(label string, cell func(i, size int) string) {
		fmt.Printf("| %-36s |", label)
		for i, size := range r.sizes {
			fmt.Printf(" %7s |", cell(i, size))
		}
		fmt.Println()
	}
	line(r.title+", µs", func(_, size int) string { return sizeName(size) })
	line("---", func(int, int) string { return "--:" })
	for _, s := range r.series {
		line(s.name, func(_, size int) string { return threeDigits(median(s.samples[size]) / 1000) })
	}
	line("ratio", func(i, _ int) string { return fmt.Sprintf("%.2f", r.ratios()[i]) })
	fmt.Println()
}

func printSummary(results []result) {
	fmt.Println("| Case | Mean | Least | Target | |\n|---|--:|--:|--:|---|")
	for _, r := range results {
		mean, least, verdict := geometricMean(r.ratios()), slices.Min(r.ratios()), "met"
		if mean < r.mean || least < r.least {
			verdict = "missed"
		}
		target := strings.TrimSuffix(fmt.Sprint(r.mean, " / ", r.least), " / 0")
		cells := []string{r.title, fmt.Sprintf("%.2f", mean), fmt.Sprintf("%.2f", least), target, verdict}
		fmt.Println("|", strings.Join(cells, " | "), "|")
	}
}
