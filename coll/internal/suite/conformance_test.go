package suite

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/internal/testkit"
)

// patience turns a hang into a failure. No test expects to reach it.
const patience = 3 * time.Minute

// algorithms lists each collective's own algorithms, within a group and between two. A space stands for none but auto and nb.
var algorithms = map[string][2]string{
	"Barrier":       {"dissemination node_aware", "reduce_exchange_bcast node_aware"},
	"Allreduce":     {"recursive_doubling reduce_scatter_allgather ring hierarchical chain node_aware", "reduce_exchange_bcast node_aware"},
	"Reduce":        {"binomial reduce_scatter_gather chain node_aware", "local_reduce_remote_send node_aware"},
	"ReduceScatter": {"recursive_halving pairwise noncommutative recursive_doubling chain node_aware", "remote_reduce_local_scatter node_aware"},
	"Scan":          {"recursive_doubling chain"},
	"Exscan":        {"recursive_doubling chain"},
	"Bcast":         {"binomial scatter_allgather pipeline node_aware", "remote_send_local_bcast node_aware"},
	"Scatter":       {"binomial linear", "remote_send_local_scatter linear"},
	"Gather":        {"binomial linear", "local_gather_remote_send linear"},
	"Allgather":     {"bruck ring node_aware", "pairwise_exchange"},
	"Alltoall":      {"bruck pairwise", "pairwise_exchange"},
	"Scatterv":      {"linear", "linear"},
	"Gatherv":       {"linear", "linear"},
	"Allgatherv":    {"bruck ring node_aware", "pairwise_exchange"},
	"Alltoallv":     {"pairwise", "pairwise_exchange"},

	"Neighbor Alltoallv": {" ", " "},
	"Sparse Alltoallv":   {" ", " "},
	"Object Alltoallv":   {"pairwise"},
	"Halo":               {" "},
}

// allOperations returns an operation for each algorithm of each collective.
func allOperations(inter bool) (all []operation) {
	for _, name := range slices.Sorted(maps.Keys(algorithms)) {
		own := algorithms[name][0]
		if inter {
			own = algorithms[name][1]
		}
		for algorithm := range strings.FieldsSeq("auto nb " + own) {
			if own != "" {
				all = append(all, operation{Name: name, Algorithm: coll.Algorithm(algorithm)})
			}
		}
	}
	return all
}

// vary draws the rest of an operation, within its algorithm's conditions.
func (o operation) vary(t testkit.Trial, size int, lens ...int) operation {
	o.Len, o.Root, o.Irregular = testkit.Pick(t, lens...), t.Between(0, size-1), t.Between(0, 5)
	o.Ordered, o.InPlace, o.Form = t.Chance(2), t.Between(0, 3), t.Between(0, 5)
	switch o.Algorithm {
	case coll.Ring, coll.RecursiveHalving, coll.Pairwise:
		o.Ordered = false
	case coll.Noncommutative:
		o.Irregular = 0
		if size&(size-1) != 0 {
			o.Algorithm = coll.RecursiveDoubling
		}
	case coll.Auto, coll.Chain:
		o.Reproducible = t.Chance(3)
	}
	return o
}

// perform starts all the operations before it waits for any.
func perform(ctx context.Context, c *coll.Comm, side int, operations ...operation) (err error) {
	parts := testkit.Numbered(len(operations), func(i int) *part { return operations[i].on(c, side) })
	waits := testkit.Numbered(len(parts), func(i int) func() error { return parts[i].begin(ctx) })
	for i, p := range parts {
		if failure := waits[i](); failure != nil {
			return fmt.Errorf("%+v: %w", p.operation, failure)
		}
		err = errors.Join(err, p.verify(false))
	}
	return err
}

// twoGroups makes an intercommunicator whose side 0 is the last ranks. With none, it returns c.
func twoGroups(ctx context.Context, c *coll.Comm, sideZero int) (_ *coll.Comm, side int, err error) {
	if sideZero == 0 {
		return c, 0, nil
	}
	if c.Rank() < c.Size()-sideZero {
		side = 1
	}
	c, err = c.SplitInter(ctx, side, 0)
	return c, side, err
}

// conform is the suite that every transport must pass: each algorithm of each
// collective, several times over and at every root, against the serial loop.
func conform(ctx context.Context, world *coll.Comm, sideZero, rounds int, lens ...int) error {
	c, side, err := twoGroups(ctx, world, sideZero)
	if err != nil {
		return err
	}
	size := world.Size()
	if sideZero > 0 {
		size = sideZero
		defer c.Close()
	}
	t := testkit.Seeded(nil, uint64(world.Size()*100+sideZero))
	for _, o := range allOperations(sideZero > 0) {
		count := rounds
		if o.is("Bcast", "Reduce", "Scatter", "Gather") && (!short() || slices.Max(lens) < 1000) {
			count = max(rounds, size)
		}
		batch := testkit.Numbered(count, func(i int) operation {
			varied := o.vary(t, size, lens...)
			varied.Root = i % size
			return varied
		})
		if err := perform(ctx, c, side, batch...); err != nil {
			return err
		}
	}
	return nil
}

// exchangeBlocks runs Alltoall and Allgather between two groups, with equal and unequal
// directions, at lengths on both sides of where the node changes its algorithm.
func exchangeBlocks(ctx context.Context, world *coll.Comm, sideZero int) error {
	c, side, err := twoGroups(ctx, world, sideZero)
	if err != nil {
		return err
	}
	defer c.Close()
	larger := max(sideZero, world.Size()-sideZero)
	for _, name := range []string{"Alltoall", "Allgather"} {
		for i, n := range []int{6 / larger, 6/larger + 1, 6, 7, 128 / larger, 128/larger + 1, 128, 129, 5000, 17_000} {
			o := operation{Name: name, Algorithm: coll.Auto, Len: n, Form: i % 6}
			unequal := o
			unequal.Irregular = 1
			if err := perform(ctx, c, side, o, unequal, o); err != nil {
				return err
			}
		}
	}
	return nil
}

func runRanks(t testkit.Failer, n int, rank func(context.Context, *coll.Comm) error, opts ...coll.WorldOption) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := coll.Run(ctx, n, rank, opts...); err != nil {
		t.Fatalf("%d ranks: %v", n, err)
	}
}

// runInBubble is runRanks on a clock that moves only while all ranks wait. Sleeps and deadlines
// then take no time, and keep their order however busy the machine is.
func runInBubble(t *testing.T, n int, rank func(context.Context, *coll.Comm) error, opts ...coll.WorldOption) {
	synctest.Test(t, func(t *testing.T) { runRanks(t, n, rank, opts...) })
}

func TestConformanceOnGoroutines(t *testing.T) {
	rounds := 12
	if testing.Short() {
		rounds = 2
	}
	for _, segment := range []string{"24", "262144"} {
		t.Setenv("ALLFOLD_SEGMENT_SIZE", segment)
		for p := 1; p <= 17; p++ {
			if testing.Short() && p > 8 && p != 11 {
				continue
			}
			suite := func(ctx context.Context, c *coll.Comm) error { return conform(ctx, c, 0, rounds, 0, 1, 2, 7, 19) }
			runRanks(t, p, suite)
			if p%4 == 3 {
				runRanks(t, p, suite, coll.WithNodes(testkit.Numbered(p, func(rank int) int { return rank / 3 })))
			}
		}
		for a := 1; a <= 5; a++ {
			for b := 1; b <= 6 && (!testing.Short() || a+b < 7); b++ {
				runRanks(t, a+b, func(ctx context.Context, c *coll.Comm) error { return conform(ctx, c, a, rounds, 0, 1, 2, 7) })
			}
		}
	}
	for _, sizes := range [][2]int{{1, 1}, {1, 3}, {3, 2}, {2, 15}} {
		runRanks(t, sizes[0]+sizes[1], func(ctx context.Context, c *coll.Comm) error { return exchangeBlocks(ctx, c, sizes[0]) })
	}
	for _, p := range []int{2, 3, 5} {
		runRanks(t, p, func(ctx context.Context, c *coll.Comm) error { return conform(ctx, c, 0, rounds/2, 300, 2500, 40_001) })
	}
}

func TestRandomCollectives(t *testing.T) {
	t.Setenv("ALLFOLD_SEGMENT_SIZE", "200")
	testkit.Check(t, collectivesProperty)
}

func FuzzCollectives(f *testing.F) {
	f.Setenv("ALLFOLD_SEGMENT_SIZE", "200")
	testkit.Fuzz(f, collectivesProperty)
}

func collectivesProperty(t testkit.Trial) {
	size, remote := t.Between(1, 9), testkit.Pick(t, 0, 0, t.Between(1, 6))
	nodes := make([]int, size+remote)
	for i := 0; i < len(nodes) && t.Chance(2); i++ {
		nodes[i] = t.Between(0, 3)
	}
	all := allOperations(remote > 0)
	operations := testkit.Several(t.Between(1, 3), func() operation {
		o := testkit.Pick(t, all...).vary(t, size, t.Between(0, 9), t.Between(0, 150))
		o.Ordered = o.Ordered && (o.Algorithm != coll.Hierarchical && o.Algorithm != coll.NodeAware || slices.IsSorted(nodes))
		return o
	})
	runRanks(t, size+remote, func(ctx context.Context, c *coll.Comm) error {
		c, side, err := twoGroups(ctx, c, min(1, remote)*size)
		if err != nil {
			return err
		}
		return perform(ctx, c, side, operations...)
	}, coll.WithNodes(nodes))
}
