// Command model costs the library's own schedules, in their segments and phases, with a
// latency-bandwidth model of a cluster. It shows how far auto's choice is from the best.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"regexp"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/sched"
)

var (
	collectives = []call.Collective{call.Allreduce, call.Reduce, call.ReduceScatter, call.Bcast, call.Scatter, call.Allgather, call.Alltoall}
	rankCounts  = []int{16, 200, 4096}
	sizes       = []int{4 << 10, 64 << 10, 1 << 20, 64 << 20}
)

// target is how many times the best algorithm's time auto may take.
const target = 1.3

func main() {
	log.SetFlags(0)
	rows := regexp.MustCompile("")
	flag.TextVar(rows, "rows", rows, "a regular `expression` for the rows, such as 'Bcast 200'")
	flag.Parse()
	fmt.Println("| Collective | Ranks | 4 KiB | 64 KiB | 1 MiB | 64 MiB |\n|---|--:|---|---|---|---|")
	worst := 1.0
	for _, c := range collectives {
		for _, ranks := range rankCounts {
			if !rows.MatchString(fmt.Sprint(c, " ", ranks)) {
				continue
			}
			fmt.Printf("| %v | %d |", c, ranks)
			for _, bytes := range sizes {
				cell, ratio := judge(c, facts(ranks, bytes))
				worst = max(worst, ratio)
				fmt.Printf(" %s |", cell)
			}
			fmt.Println()
		}
	}
	fmt.Printf("\nAt worst, auto takes %.2f times as long as the best. The target is %v.\n", worst, target)
}

func facts(ranks, bytes int) sched.Facts {
	labels := make([]int, ranks)
	for rank := range labels {
		labels[rank] = rank / ranksPerNode
	}
	f := sched.Facts{
		Params: sched.Params{Size: ranks, Nodes: sched.NewNodes(labels), Shared: true, Commutative: true},
		Bytes:  bytes, SrcBytes: bytes, EqualCounts: true, LongReduceScatter: 512 << 10, Consecutive: true, SharedNodes: ranks > ranksPerNode,
	}
	if !f.SharedNodes {
		f.Sharing = sched.Segment
	}
	return f
}

// judge gives auto's choice and its µs and, if another algorithm is over a tenth faster, that one.
func judge(c call.Collective, f sched.Facts) (cell string, ratio float64) {
	choice, err := sched.Select(c, sched.Auto, &f)
	if err != nil {
		log.Fatal(err)
	}
	chosen := deviceTime(c, f.Size, float64(f.Bytes))
	if choice.Algorithm != nil {
		chosen = compile(choice.Algorithm, f, math.Inf(1)).cost(math.Inf(1))
	}
	best, name := chosen, ""
	for a := range sched.Algorithms(c, false) {
		if a == choice.Algorithm || a.Unmet(&f) != "" {
			continue
		}
		if p := compile(a, f, best); p != nil {
			if t := p.cost(best); t < best {
				best, name = t, a.Name
			}
		}
	}
	if cell, ratio = fmt.Sprintf("%s %.0f", choice.Name(), chosen), chosen/best; ratio > 1.1 {
		cell += fmt.Sprintf(" (%.2fx %s)", ratio, name)
	}
	return cell, ratio
}
