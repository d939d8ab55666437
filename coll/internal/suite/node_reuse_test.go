//go:build linux

package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

// mostIdleSegments is the number in docs/running.md.
const mostIdleSegments = 8

func init() {
	add := func(name string, rank func(context.Context, *coll.Comm) error, opts ...coll.WorldOption) {
		programs[name] = func(ctx context.Context) error {
			return leavesNothing(func() error { return joined(rank, opts...)(ctx) })
		}
	}
	add("reuse by every call", reuseByEveryCall)
	add("reuse on two nodes", reuseOnOneOfTwoNodes, coll.WithNodes([]int{0, 0, 1, 1}))
	add("reuse for requests", reuseForRequests)
	add("reuse on goroutines of a rank", reuseConcurrently)
	add("reuse after trouble", reuseAfterTrouble)
	add("reuse after a death", reuseAfterDeath)
}

func TestSegmentsAreReused(t *testing.T) {
	if mode, _ := os.ReadFile("/proc/sys/vm/overcommit_memory"); strings.TrimSpace(string(mode)) == "2" {
		t.Skip("segments that are reserved whole are not kept")
	}
	for program, sizes := range map[string][]int{
		"reuse by every call":           {4},
		"reuse on two nodes":            {4},
		"reuse for requests":            {2, 9},
		"reuse on goroutines of a rank": {3},
		"reuse after trouble":           {2, 9},
		"reuse after a death":           {3},
	} {
		for _, size := range sizes {
			t.Run(fmt.Sprint(program, " ", size), func(t *testing.T) { succeed(t, newJob(t, program, size).startAll(size)...) })
		}
	}
}

// Goroutines recycle their segments too, whatever has become of the communicator.
func TestGoroutinesReuseNoStaleData(t *testing.T) {
	for _, size := range []int{2, 9} {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		if err := coll.Run(ctx, size, reuseAfterTrouble); err != nil {
			t.Errorf("%d ranks: %v", size, err)
		}
	}
}

var segmentName = regexp.MustCompile(`memfd:allfold\S*`)

// mappedSegments returns the names of this process's segments, each of which is random.
func mappedSegments() map[string]bool {
	mappings, _ := os.ReadFile("/proc/self/maps")
	names := map[string]bool{}
	for _, name := range segmentName.FindAll(mappings, -1) {
		names[string(name)] = true
	}
	return names
}

// sumsAfresh makes a short and a long Allreduce, whose data tell one round from another.
func sumsAfresh(ctx context.Context, c *coll.Comm, round int) error {
	for _, n := range []int{3, 5000} {
		x := testkit.Numbered(n, func(i int) uint64 { return word(round, c.Rank(), i) })
		if err := coll.Allreduce(ctx, c, x, x, kernels.Sum[uint64]()); err != nil {
			return err
		}
		for i, got := range x {
			var want uint64
			for rank := range c.Size() {
				want += word(round, rank, i)
			}
			if got != want {
				return fmt.Errorf("round %d: element %d of %d is %#x, want %#x", round, i, n, got, want)
			}
		}
	}
	return nil
}

// roundedSums returns sums whose bits depend on the order of the operands, and their algorithms.
func roundedSums(ctx context.Context, c *coll.Comm) (string, error) {
	var text string
	for _, n := range []int{3, 3000} {
		src := testkit.Numbered(n, func(i int) float32 { return 1 / float32(3+i+7*c.WorldRank()) })
		dst := make([]float32, n)
		p := coll.PlanAllreduce(c, dtype.Slice(dst), dtype.Slice(src), kernels.Sum[float32]())
		if err := p.Run(ctx); err != nil {
			return "", err
		}
		text += fmt.Sprintf("%s %x ", p.Algorithm(), dst)
	}
	return text, nil
}

func reuseByEveryCall(ctx context.Context, world *coll.Comm) error {
	rank := world.Rank()
	inter, err := world.SplitInter(ctx, rank%2, 0)
	if err != nil {
		return err
	}
	defer inter.Close()
	for _, call := range []struct {
		name string
		make func() (*coll.Comm, error)
	}{
		{"Dup", func() (*coll.Comm, error) { return world.Dup(ctx) }},
		{"Split in reverse", func() (*coll.Comm, error) { return world.Split(ctx, 0, -rank) }},
		{"Split in halves", func() (*coll.Comm, error) { return world.Split(ctx, rank/2, 0) }},
		{"SplitHost", func() (*coll.Comm, error) { return world.SplitHost(ctx) }},
		{"SplitInter", func() (*coll.Comm, error) { return world.SplitInter(ctx, rank/2, 0) }},
		{"Dup of two groups", func() (*coll.Comm, error) { return inter.Dup(ctx) }},
		{"Merge", func() (*coll.Comm, error) { return inter.Merge(ctx) }},
	} {
		var firstSums string
		var firstSegments map[string]bool
		for round := range 4 {
			c, err := call.make()
			if err != nil {
				return err
			}
			segments := mappedSegments()
			sums, err := roundedSums(ctx, c)
			if err := cmp.Or(err, sumsAfresh(ctx, c.Local(), round), c.Close()); err != nil {
				return fmt.Errorf("%s: %w", call.name, err)
			}
			if round == 0 {
				firstSums, firstSegments = sums, segments
			}
			if sums != firstSums {
				return fmt.Errorf("%s: round %d has other bits or algorithms than the first", call.name, round)
			}
			for name := range segments {
				if !firstSegments[name] {
					return fmt.Errorf("%s: round %d has made a segment", call.name, round)
				}
			}
		}
	}
	return nil
}

// reuseOnOneOfTwoNodes has rank 3 close late, so that its node makes segments while the other reuses one.
func reuseOnOneOfTwoNodes(ctx context.Context, world *coll.Comm) error {
	before := len(mappedSegments())
	for round := range 4 {
		c, err := world.Dup(ctx)
		if err != nil {
			return err
		}
		defer c.Close()
		if err := sumsAfresh(ctx, c, round); err != nil {
			return err
		}
		if world.Rank() != 3 {
			c.Close()
		}
	}
	if got, want := len(mappedSegments())-before, []int{1, 1, 4, 4}[world.Rank()]; got != want {
		return fmt.Errorf("%d more segments, want %d", got, want)
	}
	return nil
}

// reuseForRequests keeps several communicators open, which the ranks close in different orders.
func reuseForRequests(ctx context.Context, world *coll.Comm) error {
	before, seen := len(mappedSegments()), map[string]bool{}
	serve := func(requests, round int) error {
		open := make([]*coll.Comm, requests)
		for i := range open {
			c, err := world.Dup(ctx)
			if err != nil {
				return err
			}
			open[i] = c
		}
		maps.Copy(seen, mappedSegments())
		var err error
		for i, c := range open {
			err = cmp.Or(err, sumsAfresh(ctx, c, 100*round+i))
		}
		for i := range open {
			err = cmp.Or(err, open[(i+world.Rank())%requests].Close())
		}
		return err
	}
	const requests = 5
	for round := range 4 {
		if err := serve(requests, round); err != nil {
			return err
		}
	}
	if made := len(seen) - before; made != requests {
		return fmt.Errorf("%d segments were made for %d requests at a time", made, requests)
	}
	for round := range 2 { // the ranks are left with different spares
		if err := serve(2*mostIdleSegments, 4+round); err != nil {
			return err
		}
	}
	if idle := len(mappedSegments()) - before; idle > mostIdleSegments {
		return fmt.Errorf("%d segments are idle", idle)
	}
	return nil
}

func reuseConcurrently(ctx context.Context, world *coll.Comm) error {
	errs := make([]error, 3)
	var servers sync.WaitGroup
	for server := range errs {
		parent, err := world.Dup(ctx)
		if err != nil {
			return err
		}
		defer parent.Close()
		servers.Go(func() {
			for round := 0; round < 20 && errs[server] == nil; round++ {
				errs[server] = sumsOnDup(ctx, parent, 100*server+round)
			}
		})
	}
	servers.Wait()
	return errors.Join(errs...)
}

func sumsOnDup(ctx context.Context, parent *coll.Comm, round int) error {
	c, err := parent.Dup(ctx)
	if err != nil {
		return err
	}
	return cmp.Or(sumsAfresh(ctx, c, round), c.Close())
}

// reuseAfterTrouble leaves a communicator in some bad state, and then checks the next ones.
func reuseAfterTrouble(ctx context.Context, world *coll.Comm) error {
	first := world.Rank() == 0
	stale := func(n int) dtype.View[uint64] { return dtype.Slice(slices.Repeat([]uint64{0xdead}, n)) }
	start := func(c *coll.Comm, n int) *coll.Request {
		return coll.PlanAllreduce(c, stale(n), stale(n), kernels.Sum[uint64]()).Start(ctx)
	}
	// Errors on c are expected, and other tests look at them.
	troubles := []func(c *coll.Comm, n int) error{
		func(c *coll.Comm, n int) error { // one rank abandons a call
			if first {
				start(c, n).Test()
			}
			return coll.Barrier(ctx, world)
		},
		func(c *coll.Comm, n int) error { // the calls differ
			start(c, n+min(1, world.Rank())).Wait()
			return nil
		},
		func(c *coll.Comm, n int) error { // a root runs ahead of ranks that never follow
			bcast := coll.PlanBcast(c, stale(n), 0)
			err := cmp.Or(bcast.Run(ctx), bcast.Run(ctx))
			if first {
				bcast.Run(ctx)
			}
			return err
		},
		func(c *coll.Comm, n int) error { // one rank is late, and begins a call after the next communicator was made
			if !first {
				c.Close()
			}
			next, err := world.Dup(ctx)
			if err != nil {
				return err
			}
			if first {
				start(c, n).Wait()
			}
			return cmp.Or(sumsAfresh(ctx, next, n), next.Close())
		},
	}
	for i, trouble := range troubles {
		for _, n := range []int{3, 5000} {
			c, err := world.Dup(ctx)
			if err != nil {
				return err
			}
			err = trouble(c, n)
			c.Close()
			if err := cmp.Or(err, sumsOnDup(ctx, world, i), sumsOnDup(ctx, world, i+100)); err != nil {
				return fmt.Errorf("trouble %d with %d elements: %w", i, n, err)
			}
		}
	}
	return nil
}

// reuseAfterDeath has the last rank exit while all have a spare.
func reuseAfterDeath(ctx context.Context, world *coll.Comm) error {
	if err := sumsOnDup(ctx, world, 0); err != nil {
		return err
	}
	if world.Rank() == world.Size()-1 {
		os.Exit(0)
	}
	if _, err := world.Dup(ctx); !errors.Is(err, coll.ErrPeerLost) {
		return fmt.Errorf("a Dup with a dead rank returned %v", err)
	}
	rest, err := world.Shrink(ctx)
	if err != nil {
		return err
	}
	return cmp.Or(sumsOnDup(ctx, rest, 1), sumsOnDup(ctx, rest, 2), rest.Close())
}
