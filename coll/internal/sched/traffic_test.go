package sched

import (
	"math"
	"testing"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// placed returns the facts of a commutative call of so many bytes, on nodes that share memory.
func placed(labels []int, bytes int) *Facts {
	nodes := NewNodes(labels)
	return &Facts{
		Params: Params{Size: len(labels), Nodes: nodes, Shared: true, Commutative: true},
		Bytes:  bytes, EqualCounts: true, LongReduceScatter: 512 << 10, Consecutive: nodes.Consecutive, SharedNodes: nodes.Most > 1,
	}
}

// busiestLink returns the most that a node sends or receives under auto, as a multiple of the larger buffer, and how many ranks reduce.
func busiestLink(t *testing.T, c call.Collective, f *Facts) (most float64, reducers int) {
	traffic := map[[2]int]float64{}
	for f.Rank = range f.Size {
		choice, err := Select(c, Auto, f)
		if err != nil {
			t.Fatal(err)
		}
		var b Builder
		b.Build(choice.Algorithm, choice.Params)
		blocks, reduces := float64(b.Size), false
		if b.Vector {
			blocks = float64(b.Blocks)
		}
		for _, s := range b.Steps {
			reduces = reduces || s.Kind == Reduce || s.Kind == OnNode && b.Phases[s.Peer].Into.Count > 0
			if link := [2]int{f.Nodes.Of[f.Rank], int(s.Kind)}; s.Kind <= Recv && f.Nodes.Of[s.Peer] != link[0] {
				traffic[link] += float64(s.Dst.Count+s.Left.Count) / blocks
				if b.Wide[s.Dst.Area] || b.Wide[s.Left.Area] {
					t.Errorf("%v: float32 travels", c)
				}
				most = max(most, traffic[link])
			}
		}
		if reduces {
			reducers++
		}
	}
	return most, reducers
}

func TestLongDataCrossesALinkNoMoreThanItMust(t *testing.T) {
	for _, labels := range [][]int{{0, 1, 2, 3}, {0, 0, 1, 1, 2, 2}, {0, 1, 2, 3, 0, 1, 2, 3}, {0, 1, 1, 2, 2, 2}, {0, 1, 0, 2, 0, 3, 0, 4, 1, 2}} {
		f := placed(labels, 3<<20)
		h, elsewhere := float64(len(f.Nodes.Leaders)), float64(f.Size-f.Nodes.Least)/float64(f.Size)
		mostOwned := float64(f.Nodes.Most) / float64(f.Size)
		for _, test := range []struct {
			call.Collective
			wide bool
			want float64
		}{
			{call.Allreduce, false, 2 * (h - 1) / h}, {call.Allreduce, true, 2 * (h - 1) / h},
			{call.ReduceScatter, false, elsewhere}, {call.ReduceScatter, true, max(elsewhere, (h-1)*mostOwned)},
			{call.Allgather, false, elsewhere}, {call.Bcast, false, 1}, {call.Reduce, false, 1},
		} {
			f.Wide = test.wide
			got, reducers := busiestLink(t, test.Collective, f)
			if math.Abs(got-test.want) > 1e-9 || test.Reduces() && reducers < f.Size-1 {
				t.Errorf("%v on nodes %v, halves %v: a link carries %.3f of the data, want %.3f; %d ranks reduce", test.Collective, labels, test.wide, got, test.want, reducers)
			}
		}
	}
}

func TestSegmentsDoNotShrinkWithTheRanks(t *testing.T) {
	const segment = 256 << 10
	for a := range Algorithms(call.Allreduce, false) {
		for _, size := range []int{6, 600} {
			labels := make([]int, size)
			for rank := range labels {
				labels[rank] = rank / 2
			}
			var b Builder
			b.Build(a, a.Choice(placed(labels, 1<<30)).Params)
			if got := b.Segment(1<<30/b.Blocks, segment); (a.Name == "ring" || a.Name == NodeAware) && got != segment || got*b.Held > threshold.Temporary {
				t.Errorf("%s on %d ranks: %d bytes of each block, and a temporary of %d blocks", a.Name, size, got, b.Held)
			}
		}
	}
}
