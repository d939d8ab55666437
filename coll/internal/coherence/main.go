//go:build linux && amd64

// Coherence models what package node's collectives cost on more cores than a machine has.
//
// It steps all ranks on one thread, under a qemu plugin that knows which ranks hold each cache line.
// A line moves when a rank reads one that only others hold, or writes one that others hold.
// Caches are private and infinite, eight consecutive ranks share an L3, nothing is prefetched, and a
// streaming store counts as a plain one. In each call every rank rewrites its src and checks its dst.
// The counts are deterministic.
//
// The plugin watches the segment and the ranks' buffers. It does not see the Go heap, where
// goroutines share the lists of blocks of the v-forms. Their blocks are all of one length here.
//
// With -native it runs without qemu, and times the ranks' steps instead.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("coherence: ")
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if isGuest() {
		return serve(os.Stdin, os.Stdout)
	}
	native := flag.Bool("native", false, "time the critical path without qemu, by default of an Allreduce of 8 B")
	ranks := flag.String("ranks", "8,128", "a list of numbers of ranks")
	paths := flag.String("paths", "goroutines,processes", "a list of what the ranks are")
	collectives := flag.String("collectives", "", "a list of collectives (default all)")
	sizes := flag.String("sizes", "", "a list of bytes in a block, or in a vector without blocks (default 8,1K,32K,1M)")
	limit := flag.Int("limit", 256, "skip a case whose buffers have more `MiB` than this in all")
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("%q is not a flag; lists have commas", flag.Arg(0))
	}

	defaultCollectives, defaultSizes := allCollectives(), "8,1K,32K,1M"
	show := printCounts
	if *native {
		defaultCollectives, defaultSizes = "Allreduce", "8"
		show = printTimes
	}
	cases, err := parseCases(cmp.Or(*collectives, defaultCollectives), *paths, *ranks, cmp.Or(*sizes, defaultSizes))
	if err != nil {
		return err
	}
	var fitting []Case
	for _, c := range cases {
		if mib := ceilDiv(c.bufferBytes(1), 1<<20); mib > *limit {
			log.Printf("skipping %v, which needs -limit %d", c, mib)
		} else {
			fitting = append(fitting, c)
		}
	}
	return show(fitting)
}

const caseColumns = "%-13v %-10v %5v %8v"

func printCounts(cases []Case) error {
	const row = caseColumns + " %10v %10v %11v %11v %7v %8v\n"
	fmt.Println("Modelled cache lines that a call moves")
	fmt.Printf(row, "collective", "path", "ranks", "bytes", "worst rank", "all ranks", "between L3s", "unavoidable", "ratio", "meetings")
	return emulate(cases, func(c Case, n Counts) {
		ratio := "-"
		if c.unavoidable() > 0 {
			ratio = fmt.Sprintf("%.2f", float64(n.All)/float64(c.unavoidable()))
		}
		fmt.Printf(row, c.Collective, pathNames[c.Sharing], c.Ranks, c.Bytes, n.Worst, n.All, n.Crossings, c.unavoidable(), ratio, n.Meetings)
	})
}

func printTimes(cases []Case) error {
	const row = caseColumns + " %12v %13v\n"
	fmt.Println("Modelled time of a call, without the moving of lines")
	fmt.Printf(row, "collective", "path", "ranks", "bytes", "slowest rank", "critical path")
	for _, c := range cases {
		times, err := timeCase(c)
		if err != nil {
			return fmt.Errorf("%v: %w", c, err)
		}
		fmt.Printf(row, c.Collective, pathNames[c.Sharing], c.Ranks, c.Bytes, times.Slowest, times.CriticalPath)
	}
	return nil
}
