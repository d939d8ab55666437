// Command model costs the library's own schedules with a latency-bandwidth model
// of a cluster, and shows how far the selection table's choice is from the best.
// It models one pass over the whole of the data, without segments.
package main

import (
	"fmt"
	"log"
	"math"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/sched"
)

var (
	collectives = []call.Collective{call.Allreduce, call.Reduce, call.ReduceScatter, call.Bcast, call.Scatter, call.Allgather, call.Alltoall}
	rankCounts  = []int{16, 200, 4096}
	sizes       = []int{4 << 10, 64 << 10, 1 << 20, 64 << 20}
)

// Algorithms with a round for each rank take minutes to model beyond this, so they are costed there only if chosen.
const quadraticLimit = 1024

type key struct {
	algorithm *sched.Algorithm
	long      bool
}

// A plan is the schedules of all ranks.
type plan struct {
	schedules [][]action
	parts     int // the blocks in the larger buffer
}

func build(a *sched.Algorithm, p sched.Params, chosen bool) *plan {
	var b sched.Builder
	result, steps := &plan{}, 0
	for p.Rank = range p.Size {
		b.Build(a, p)
		actions := make([]action, len(b.Steps))
		for i, s := range b.Steps {
			if actions[i] = (action{int16(s.Peer), uint16(max(s.Dst.Count, s.Left.Count)), s.Kind}); s.Kind == sched.Wait {
				steps++
			}
		}
		if !chosen && steps > quadraticLimit*(p.Rank+1) {
			return nil
		}
		result.schedules, result.parts = append(result.schedules, actions), p.Size
		if b.Vector {
			result.parts = b.Blocks
		}
	}
	return result
}

func main() {
	fmt.Println("| Collective | Ranks | 4 KiB | 64 KiB | 1 MiB | 64 MiB |\n|---|--:|---|---|---|---|")
	for _, c := range collectives {
		for _, ranks := range rankCounts {
			labels := make([]int, ranks)
			for rank := range labels {
				labels[rank] = rank / ranksPerNode
			}
			facts := &sched.Facts{Params: sched.Params{Size: ranks, Nodes: sched.NewNodes(labels)}, Commutative: true, EqualCounts: true, LongReduceScatter: 512 << 10}
			plans := map[key]*plan{}
			fmt.Printf("| %v | %d |", c, ranks)
			for _, facts.Bytes = range sizes {
				facts.Long = facts.Bytes >= sched.LongVector
				fmt.Printf(" %s |", judge(c, facts, plans))
			}
			fmt.Println()
		}
	}
}

// judge names the table's choice and, if another algorithm is over a tenth faster, that one.
func judge(c call.Collective, f *sched.Facts, plans map[key]*plan) string {
	choice, err := sched.Select(c, sched.Auto, f)
	if err != nil {
		log.Fatal(err)
	}
	chosen := choice.Algorithm
	var best *sched.Algorithm
	var chosenCost float64
	bestCost := math.Inf(1)
	for a := range sched.Algorithms(c, false) {
		k := key{a, f.Long}
		if plans[k] == nil && a.Unmet(f) == "" {
			plans[k] = build(a, f.Params, a == chosen)
		}
		if plans[k] == nil {
			continue
		}
		t := cost(plans[k].schedules, float64(f.Bytes)/float64(plans[k].parts))
		if a == chosen {
			chosenCost = t
		}
		if t < bestCost {
			best, bestCost = a, t
		}
	}
	if chosenCost > 1.1*bestCost {
		return fmt.Sprintf("%s (%.1fx %s)", chosen.Name, chosenCost/bestCost, best.Name)
	}
	return chosen.Name
}
