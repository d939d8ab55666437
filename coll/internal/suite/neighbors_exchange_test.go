//go:build linux

package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
)

var neighborCases = []rankCase{
	{"neighbours that disagree", 3, neighborsDisagree},
	{"a block that is not awaited", 3, blockNotAwaited},
	{"halos with long faces", 4, halosWithLongFaces},
	{"sparse calls in a row", 7, sparseInARow},
	{"overlapping subsets", 6, overlappingSubsets},
	{"late for Subset", 5, lateForSubset},
}

func TestNeighborsAndSubsetsOnEveryTransport(t *testing.T) { onEveryTransport(t, neighborCases) }

func init() {
	addPrograms(neighborCases)
}

func has(err, kind error, text string) error {
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		return fmt.Errorf("got %v; want %v with %q", err, kind, text)
	}
	return nil
}

func halosWithLongFaces(ctx context.Context, c *coll.Comm, _ signals) (err error) {
	for i := 0; i < 8 && err == nil; i++ {
		err = perform(ctx, c, 0, operation{Name: "Halo", Len: longFaces + 1 + i%2, Irregular: i, Form: i % 6})
	}
	return err
}

func neighborsDisagree(ctx context.Context, world *coll.Comm, _ signals) error {
	ring, _ := coll.NewGrid(3, []int{3, 1, 1}, []bool{true, false, false})
	halo := func(c *coll.Comm, width int, sizes ...int) *coll.Plan {
		return coll.PlanHalo(c, ring, make([]int32, sizes[0]*sizes[1]*sizes[2]), sizes, width)
	}
	odd := world.Rank() % 2
	shift := func(c *coll.Comm, n, to int) *coll.Plan {
		from, _ := ring.Shift(c.Rank(), 0, 1)
		view := func(n int) []dtype.View[int32] { return []dtype.View[int32]{dtype.Slice(make([]int32, n))} }
		return coll.PlanNeighborAlltoallv(c, view(4), []int{from}, view(n), []int{to})
	}
	previous, next := ring.Shift(world.Rank(), 0, 1)
	extraBlock := func(c *coll.Comm, n int) *coll.Plan { // from rank 1, with both of its blocks n long
		block := func(n int) dtype.View[int32] { return dtype.Slice(make([]int32, n)) }
		srcs, to := []dtype.View[int32]{block(4)}, []int{next}
		if odd == 1 {
			srcs, to = []dtype.View[int32]{block(n), block(n)}, []int{next, next}
		}
		return coll.PlanNeighborAlltoallv(c, []dtype.View[int32]{block(4)}, []int{previous}, srcs, to)
	}
	for _, test := range []struct {
		text string
		plan func(*coll.Comm) *coll.Plan
	}{
		{"sending", func(c *coll.Comm) *coll.Plan { return halo(c, 1, 4, 4+odd, 4) }},
		{"8 elements in another shape", func(c *coll.Comm) *coll.Plan { return halo(c, 1, 4, 4+2*odd, 6-2*odd) }},
		{"rank 1: Halo of int32, width 2, dims [3 1 1]", func(c *coll.Comm) *coll.Plan { return halo(c, 1+odd, 6, 6, 6) }},
		{"sending 3 elements to rank 2", func(c *coll.Comm) *coll.Plan { return shift(c, 4-odd, next) }},
		{"sending 5 elements to rank 2", func(c *coll.Comm) *coll.Plan { return shift(c, 4+odd, next) }},
		{"ranks 1 and 2 list different blocks", func(c *coll.Comm) *coll.Plan { return shift(c, 4, []int{next, coll.ProcNull}[odd]) }},
		{"ranks 1 and 2 list different blocks", func(c *coll.Comm) *coll.Plan { return extraBlock(c, 4) }},
		{"ranks 1 and 2 list different blocks", func(c *coll.Comm) *coll.Plan { return extraBlock(c, 2) }},
		{"rank 1: Barrier", func(c *coll.Comm) *coll.Plan { return []*coll.Plan{halo(c, 1, 3, 3, 3), coll.PlanBarrier(c)}[odd] }},
	} {
		c, err := world.Dup(ctx)
		if err != nil {
			return err
		}
		defer c.Close()
		if err := has(cmp.Or(test.plan(c).Run(ctx), coll.Barrier(ctx, c)), coll.ErrMismatch, test.text); err != nil {
			return err
		}
	}
	return coll.Barrier(ctx, world)
}

// blockNotAwaited has rank 0 send to rank 1, which names nobody and makes no further call.
func blockNotAwaited(ctx context.Context, c *coll.Comm, s signals) error {
	if c.Rank() != 0 {
		_ = coll.PlanNeighborAlltoallv[int32](c, nil, nil, nil, nil).Run(ctx) // it fails if rank 0's news comes first
		return s.awaitRanks("told", 0)
	}
	srcs := []dtype.View[int32]{dtype.Slice([]int32{1, 2})}
	err := coll.PlanNeighborAlltoallv(c, nil, nil, srcs, []int{1}).Run(ctx)
	return cmp.Or(s.raise("told0"), has(err, coll.ErrMismatch, "list different blocks: rank 0 lists rank 1, which does not list it"))
}

// sparseInARow has other partners in each call, and a receive of the user's that would take any message.
func sparseInARow(ctx context.Context, c *coll.Comm, _ signals) error {
	const rounds = 150
	block := func(round, from, to int) (_ []uint64, sent bool) {
		dice := testkit.Scramble(round*100 + from*10 + to)
		return testkit.Numbered([]int{0, 1, 5, 9, 40_000}[dice/4%(4+round%2)], func(i int) uint64 { return word(round, from, i+to) }), dice%4 == 0
	}
	stray := coll.PlanRecv(c, dtype.Slice(make([]uint64, 40_000)), coll.AnySource, coll.AnyTag).Start(ctx)
	for round := range rounds {
		srcs := map[int][]uint64{coll.ProcNull: {1}}
		for to := range c.Size() {
			if src, sent := block(round, c.Rank(), to); sent {
				srcs[to] = src
			}
		}
		dsts, err := coll.AlltoallSparse(ctx, c, srcs)
		for from := 0; from < c.Size() && err == nil; from++ {
			want, sent := block(round, from, c.Rank())
			if got, came := dsts[from]; came != sent || sent && !slices.Equal(got, want) {
				err = fmt.Errorf("round %d: from rank %d came %v, %d elements; want %v, %d", round, from, came, len(got), sent, len(want))
			}
		}
		if err != nil {
			return err
		}
	}
	if done, err := stray.Test(); done {
		return fmt.Errorf("the user's receive has ended: %v", err)
	}
	return cmp.Or(coll.Send(ctx, c, []uint64{1}, c.Rank(), 0), stray.Wait(), coll.Barrier(ctx, c))
}

func membersOf(ctx context.Context, c *coll.Comm, want []int) error {
	got := make([]int, c.Size())
	if err := coll.Allgather(ctx, c, got, []int{c.WorldRank()}); err != nil || !slices.Equal(got, want) {
		return fmt.Errorf("the members are %v, want %v; error %v", got, want, err)
	}
	return nil
}

// overlappingSubsets keeps rank 5 out of the library until all are made.
func overlappingSubsets(ctx context.Context, c *coll.Comm, s signals) error {
	if c.Rank() == 5 {
		return cmp.Or(s.awaitRanks("made", 0, 1, 2, 3, 4), coll.Barrier(ctx, c))
	}
	for _, ranks := range slices.Repeat([][]int{{3, 0, 1}, {1, 2, 3, 4}, {2}, {4, 0}, {1, 3}}, 5) {
		if !slices.Contains(ranks, c.Rank()) {
			continue
		}
		subset, err := c.Subset(ctx, ranks)
		if err != nil {
			return err
		}
		if err := cmp.Or(membersOf(ctx, subset, ranks), perform(ctx, subset, 0, operation{Name: "Allreduce", Len: 3000}), subset.Close()); err != nil {
			return err
		}
	}
	return cmp.Or(s.raise(fmt.Sprint("made", c.Rank())), coll.Barrier(ctx, c))
}

func lateForSubset(ctx context.Context, world *coll.Comm, s signals) error {
	c, err := world.Dup(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	_, err = c.Subset(ctx, [][]int{{0, 1, 2, 3, 4}, {0, 1, 2, 4, 3}}[c.Rank()/4])
	if err := cmp.Or(has(err, coll.ErrMismatch, "rank 4: Subset of other ranks"), coll.Barrier(ctx, world)); err != nil {
		return err
	}
	if world.Rank()%2 == 1 {
		return s.awaitRanks("left", 0, 2, 4)
	}
	patience := time.Minute // only the leader's deadline passes, however slow the machine is
	if err := s.raise(fmt.Sprint("calling", world.Rank())); err != nil {
		return err
	}
	if world.Rank() == 0 {
		patience = 500 * time.Millisecond
		if s.awaitRanks("calling", 2, 4) != nil {
			return errors.New("the others never called")
		}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err = world.Subset(ctx, []int{4, 3, 2, 1, 0})
	return cmp.Or(has(err, context.DeadlineExceeded, "ranks 1, 3 never arrived"), s.leave(world))
}
