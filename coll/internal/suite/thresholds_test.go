package suite

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/internal/force"
	"github.com/allfold/allfold/coll/internal/threshold"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

func init() {
	programs["thresholds"] = func(ctx context.Context) error {
		ranks, _ := strconv.Atoi(os.Getenv("TEST_GOROUTINES"))
		if ranks > 0 {
			return coll.Run(ctx, ranks, sweepThresholds, nodesOfSize(ranks)...)
		}
		ranks, _ = strconv.Atoi(os.Getenv("ALLFOLD_SIZE"))
		return joined(sweepThresholds, nodesOfSize(ranks)...)(ctx)
	}
	programs["own block"] = joined(keepLongBlock)
}

// forcePaths takes the paths that TEST_FORCE lists, as Name=true or Name=false.
func forcePaths() {
	for entry := range strings.FieldsSeq(os.Getenv("TEST_FORCE")) {
		name, value, _ := strings.Cut(entry, "=")
		force.All[name].Set(value == "true")
	}
}

// nodesOfSize puts TEST_NODE_SIZE ranks on each node.
func nodesOfSize(ranks int) []coll.WorldOption {
	size, _ := strconv.Atoi(os.Getenv("TEST_NODE_SIZE"))
	if size == 0 {
		return nil
	}
	return []coll.WorldOption{coll.WithNodes(testkit.Numbered(ranks, func(rank int) int { return rank / size }))}
}

// edgeLengths returns the lengths of a block on both sides of each threshold, which
// may apply to the block, to a block for each rank, or to a rank's share of the block.
func edgeLengths(ranks, size, mostBytes int) []int {
	lens := []int{0, 1}
	for _, edge := range threshold.All {
		for _, bytes := range []int{edge, edge / ranks, edge * ranks} {
			if n := bytes / size; (n+1)*size <= mostBytes {
				lens = append(lens, max(0, n-1), n, n+1)
			}
		}
	}
	slices.Sort(lens)
	return slices.Compact(lens)
}

// longestScattered bounds the bytes of a block, if src has one for each rank. Processes divide each step among
// all blocks, so one of a MiB would take 70 ranks over two thousand meetings, in which they take turns on the CPUs.
func longestScattered(ranks int) int {
	const meetingsOfAllRanks = 1000
	return meetingsOfAllRanks / ranks * threshold.LeastStep / ranks
}

// A sweep draws the same calls on every rank.
type sweep struct {
	testkit.Trial
	c      *coll.Comm
	oneIn  int // of the calls is made
	budget int // bytes of all ranks' larger buffers, in one call
	calls  int
}

// sweepThresholds makes each collective at each edge, or one in TEST_ONE_IN of those calls.
func sweepThresholds(ctx context.Context, c *coll.Comm) error {
	oneIn, _ := strconv.Atoi(os.Getenv("TEST_ONE_IN"))
	seed, _ := strconv.ParseUint(os.Getenv("TEST_SEED"), 10, 64)
	s := &sweep{Trial: testkit.Seeded(nil, seed), c: c, oneIn: oneIn, budget: max(5<<20, c.Size()*(320<<10))}
	if err := sweepEven(ctx, s, kernels.Xor[uint64]()); err != nil {
		return err
	}
	s.oneIn *= 8 // these only differ in how lengths divide
	err := cmp.Or(sweepEven(ctx, s, kernels.Xor[uint8]()), sweepEven(ctx, s, xorOp[[9]uint64]()), sweepEven(ctx, s, xorOp[beyondCell]()))
	s.oneIn = oneIn
	return cmp.Or(err, sweepUneven(ctx, s, kernels.Xor[uint8]()), sweepUneven(ctx, s, kernels.Xor[uint64]()),
		sweepUneven(ctx, s, xorOp[[9]uint64]()), sweepUneven(ctx, s, xorOp[beyondCell]()))
}

// beyondCell is an element that no cell holds.
type beyondCell [threshold.Cell + 77]byte

func (s *sweep) next(name string) *sweptCall {
	s.calls++
	return &sweptCall{name: name, number: s.calls, root: s.Between(0, s.c.Size()-1), inPlace: s.Chance(3)}
}

func sweepEven[T any](ctx context.Context, s *sweep, op kernels.Op[T]) error {
	ranks := s.c.Size()
	for name := range strings.FieldsSeq("Barrier Allreduce Reduce ReduceScatter Scan Exscan Bcast Scatter Gather Allgather Alltoall") {
		mostBytes := s.budget / ranks
		switch name {
		case "Barrier":
			mostBytes = 0
		case "Scatter":
			mostBytes = min(mostBytes, longestScattered(ranks))
		case "ReduceScatter", "Allgather", "Alltoall":
			mostBytes /= ranks
		}
		for _, n := range edgeLengths(ranks, sizeOf[T](), mostBytes) {
			if !s.Chance(s.oneIn) {
				continue
			}
			call := s.next(name)
			call.blockLen = func(_, _ int) int { return n }
			// A root that repeats its call may run ahead of the others.
			for range testkit.Pick(s.Trial, 1, 1, 1, 3) {
				if err := sweepOnce(ctx, s.c, call, op); err != nil {
					return err
				}
				call.number += 1 << 16
			}
		}
	}
	return nil
}

// sweepUneven draws each block's length on its own, so that the ranks of one call take different paths.
func sweepUneven[T any](ctx context.Context, s *sweep, op kernels.Op[T]) error {
	const rounds = 96
	ranks := s.c.Size()
	for range max(1, rounds/s.oneIn) {
		for name := range strings.FieldsSeq("Alltoallv Alltoallv Scatterv Gatherv Allgatherv ReduceScatterv") {
			call := s.next(name)
			lens := s.drawBlocks(call, sizeOf[T]())
			call.blockLen = func(from, to int) int {
				if call.inPlace && call.is("Alltoall") {
					from, to = min(from, to), max(from, to)
				}
				return lens[from*ranks+to]
			}
			if err := sweepOnce(ctx, s.c, call, op); err != nil {
				return err
			}
		}
	}
	return nil
}

// drawBlocks returns the length of the block from each rank to each. Some ranks send nothing, or only
// short blocks, whatever they keep for themselves.
func (s *sweep) drawBlocks(call *sweptCall, size int) []int {
	ranks, left := s.c.Size(), s.budget/size
	if call.is("Allgather", "ReduceScatter") {
		left /= ranks
	}
	mostBytes := min(longestStream, left*size/2)
	if call.is("Scatter", "Alltoall", "ReduceScatter") {
		mostBytes = min(mostBytes, longestScattered(ranks))
	}
	edges := edgeLengths(ranks, size, mostBytes)
	edges = append(edges, threshold.Cell-1, threshold.Cell) // a length may be taken for bytes
	slices.Sort(edges)
	limits := testkit.Several(ranks, func() int { return testkit.Pick(s.Trial, 0, len(edges)/8, len(edges)/2, len(edges)-1) })
	lens := make([]int, ranks*ranks)
	for i, start := 0, s.Between(0, len(lens)-1); i < len(lens); i++ {
		block := (start + i*(ranks+1) + i/ranks) % len(lens)
		from, to := block/ranks, block%ranks
		limit := limits[from]
		switch {
		case call.is("Scatter") && from != call.root, call.is("Gather", "Allgather") && to > 0, call.is("ReduceScatter") && from > 0:
			continue
		case from == to:
			limit = len(edges) - 1
		}
		if n := edges[s.Between(0, limit)]; n <= left/2 {
			left += lens[block] - n
			lens[block] = n
		}
	}
	return lens
}

// sweepJob runs the sweep in processes of its own, where paths can be forced.
func sweepJob(t *testing.T, ranks int, goroutines bool, oneIn int, env ...string) {
	env = append(env, fmt.Sprint("TEST_ONE_IN=", oneIn), fmt.Sprint("TEST_SEED=", testkit.Scramble(len(t.Name())*1000+ranks)))
	if goroutines {
		succeed(t, newJob(t, "thresholds", 1, env...).with(fmt.Sprint("TEST_GOROUTINES=", ranks)).start(0))
	} else {
		succeed(t, newJob(t, "thresholds", ranks, env...).startAll(ranks)...)
	}
}

// thinned returns the share of a sweep that -short leaves.
func thinned(oneIn, ranks int) int {
	if testing.Short() {
		return oneIn * (8 + ranks/2)
	}
	return oneIn
}

func TestConformanceAtEveryThreshold(t *testing.T) {
	for _, ranks := range []int{2, 3, 9, 70} {
		oneIn := thinned(1+ranks/32, ranks)
		t.Run(fmt.Sprint(ranks, " goroutines"), func(t *testing.T) { sweepJob(t, ranks, true, oneIn) })
		t.Run(fmt.Sprint(ranks, " processes"), func(t *testing.T) {
			if testing.Short() && ranks == 70 {
				t.Skip("starting them takes seconds, and under the race detector much longer")
			}
			sweepJob(t, ranks, false, oneIn*(1+ranks/32))
		})
		if ranks > 8 { // on a few CPUs they would always claim their shares
			t.Run(fmt.Sprint(ranks, " goroutines as if each had a CPU"), func(t *testing.T) {
				sweepJob(t, ranks, true, oneIn, "TEST_FORCE=Oversubscribed=false")
			})
		}
	}
	for _, env := range []string{"ALLFOLD_DEVICE_COLLECTIVES=false", "TEST_NODE_SIZE=2", "ALLFOLD_TRANSPORT=tcp"} {
		for _, ranks := range []int{2, 5} {
			t.Run(fmt.Sprint(ranks, " processes with ", env), func(t *testing.T) { sweepJob(t, ranks, false, thinned(4, ranks), env) })
		}
	}
	t.Run("goroutines as messages", func(t *testing.T) { sweepJob(t, 3, true, thinned(4, 3), "ALLFOLD_DEVICE_COLLECTIVES=false") })
	t.Run("goroutines on nodes", func(t *testing.T) { sweepJob(t, 20, true, thinned(4, 20), "TEST_NODE_SIZE=9") })
}

func TestConformanceOnEveryForcedPath(t *testing.T) {
	for name := range force.All {
		for _, taken := range []bool{true, false} {
			env := fmt.Sprint("TEST_FORCE=Oversubscribed=false ", name, "=", taken)
			t.Run(fmt.Sprint(name, "=", taken), func(t *testing.T) {
				sweepJob(t, 2, true, thinned(8, 0), env)
				sweepJob(t, 2, false, thinned(8, 0), env)
				sweepJob(t, 2, false, thinned(8, 0), env, "ALLFOLD_DEVICE_COLLECTIVES=false")
			})
		}
	}
}

// keepLongBlock has rank 0 keep more than a step of the pipeline holds, and send nothing, while the others send it more than a cell.
func keepLongBlock(ctx context.Context, c *coll.Comm) error {
	call := &sweptCall{name: "Alltoallv", blockLen: func(from, to int) int {
		switch {
		case to > 0:
			return 0
		case from > 0:
			return 200
		}
		return 1000
	}}
	return cmp.Or(sweepOnce(ctx, c, call, xorOp[[9]uint64]()), sweepOnce(ctx, c, call, kernels.Xor[uint64]()))
}

func TestAlltoallvCopiesAllOfTheOwnBlock(t *testing.T) {
	for _, ranks := range []int{2, 9} {
		succeed(t, newJob(t, "own block", ranks).startAll(ranks)...)
	}
}
