// Arraybench times the aggregates and scans of package kernels, and prints Markdown tables. Run it in bench/.
//
// With -against libraries the other side is NumPy, Arrow and PyTorch on one thread, which micromamba
// installs under ${XDG_CACHE_HOME:-$HOME/.cache}/mpi-peers/arrays. With loops it is the plain Go loop
// that a user would write, and with workers it is the same call without Parallel(2).
// Every case checks its answer before it is timed.
package main

import (
	"flag"
	"fmt"
	"log"
	"regexp"
	"slices"

	"github.com/klauspost/cpuid/v2"
	"github.com/allfold/allfold/kernels"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("arraybench: ")
	against := flag.String("against", "libraries", "the other side: libraries, loops or workers")
	rows := flag.String("rows", "", "time only the cases whose \"NAME/ELEMENTS\" matches this `regexp`")
	rounds := flag.Int("rounds", 3, "how often the sides take turns; each time is the median")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q", flag.Arg(0))
	}
	if err := run(*against, *rows, *rounds); err != nil {
		log.Fatal(err)
	}
}

func run(against, rows string, rounds int) error {
	pattern, err := regexp.Compile(rows)
	if err != nil {
		return fmt.Errorf("-rows: %w", err)
	}
	if rounds < 1 {
		return fmt.Errorf("-rounds is %d, and must be at least 1", rounds)
	}
	var cases []benchCase
	var report func([]benchCase, int) error
	switch against {
	case "libraries":
		cases = libraryCases(inCache, inMemory)
		report = againstLibraries
	case "loops":
		cases = append(loopCases(100, 1000, 50_000, 4_000_000), axisCases([3]int{16384, 3, 3}, [3]int{256, 256, 256})...)
		report = againstLoops
	case "workers":
		cases = append(workerCases(1<<20), workerCases(3<<20)...) // at most 24 MiB, which fits in L3
		report = againstWorkers
	default:
		return fmt.Errorf("-against is %q, and must be libraries, loops or workers", against)
	}
	cases = slices.DeleteFunc(cases, func(c benchCase) bool { return !pattern.MatchString(c.String()) })
	if len(cases) == 0 {
		return fmt.Errorf("-rows %q matches no case", rows)
	}
	fmt.Printf("%s, %s. Times are ns a call, the median of %d rounds. A ratio above 1 is in our favor.\n", cpuid.CPU.BrandName, kernels.ISA(), rounds)
	return report(cases, rounds)
}
