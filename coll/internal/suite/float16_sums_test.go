package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

// A format is a floating-point type, as its rounding.
type format[T interface {
	comparable
	kernels.Number
}] struct {
	round func(float64) T
	value func(T) float64
	half  bool
}

var (
	float16  = format[kernels.Float16]{func(x float64) kernels.Float16 { return kernels.NewFloat16(float32(x)) }, func(h kernels.Float16) float64 { return float64(h.Float32()) }, true}
	bfloat16 = format[kernels.BFloat16]{func(x float64) kernels.BFloat16 { return kernels.NewBFloat16(float32(x)) }, func(h kernels.BFloat16) float64 { return float64(h.Float32()) }, true}
	single   = format[float32]{func(x float64) float32 { return float32(x) }, func(x float32) float64 { return float64(x) }, false}
	double   = format[complex128]{func(x float64) complex128 { return complex(x, 2*x) }, func(x complex128) float64 { return real(x) }, false}
)

// A summation is one reduction of small integers, whose sums float32 holds exactly in any order, and halves do not.
type summation struct {
	name                  string
	n, stride             int
	average, reproducible bool
}

func (f format[T]) input(worldRank, i int) T {
	return f.round(float64(testkit.Scramble(i*100+worldRank)%1900) * float64(1+i%2*7))
}

// acceptable returns the results that are right for element i of some world ranks' sum: rounded once, or also on each node.
func (f format[T]) acceptable(s summation, ranks, nodes []int, i int) []T {
	finish := func(sum float64) T {
		if s.average {
			sum /= float64(len(ranks))
		}
		return f.round(sum)
	}
	const scale = 64 // keeps a node's sum of an average from overflowing
	exact, serial, twice, onNode := 0.0, 0.0, 0.0, make([]float64, len(nodes))
	for _, rank := range ranks {
		x := f.value(f.input(rank, i))
		exact, serial = exact+x, f.value(f.round(serial+x))
		onNode[nodes[rank]] += x
	}
	for _, sum := range onNode {
		if s.average {
			twice += scale * f.value(f.round(sum/scale))
		} else {
			twice += f.value(f.round(sum))
		}
	}
	switch {
	case s.reproducible && f.half && s.average:
		return []T{finish(exact)}
	case s.reproducible:
		return []T{finish(serial)}
	case slices.Max(nodes) == 0:
		return []T{finish(exact)}
	}
	return []T{finish(exact), finish(twice)}
}

// check runs a summation on c, whose peers are so many world ranks from first on.
func (f format[T]) check(ctx context.Context, c *coll.Comm, s summation, first int, nodes []int) error {
	peers, me, inter := cmp.Or(c.RemoteSize(), c.Size()), c.Rank(), c.RemoteSize() > 0
	n, from, operands := s.n*c.Size()*peers, 0, peers
	view := func(n int) dtype.View[T] {
		return dtype.NewView(make([]T, n*s.stride), 0, n, dtype.Resized(dtype.Elem(), 0, s.stride))
	}
	dst, src, sum := view(n), view(n), kernels.Sum[T]().Named("total")
	if err := dtype.Copy(src, dtype.Slice(testkit.Numbered(n, func(i int) T { return f.input(c.WorldRank(), i) }))); err != nil {
		return err
	}
	var opts []coll.Option
	if s.average {
		opts = append(opts, coll.Average())
	}
	if s.reproducible {
		opts = append(opts, coll.Reproducible())
	}
	var plan *coll.Plan
	switch s.name {
	case "Allreduce":
		if s.stride == 1 && !inter {
			dst = src
		}
		plan = coll.PlanAllreduce(c, dst, src, sum, opts...)
	case "Reduce":
		root := peers - 1
		isRoot := me == c.Size()-1
		if inter && first == 0 { // the root is in the upper group
			root = map[bool]int{true: coll.Root, false: coll.ProcNull}[isRoot]
		}
		plan = coll.PlanReduce(c, dst, src, sum, root, opts...)
		if root != coll.Root && (inter || me != root) {
			operands = 0
		}
	case "ReduceScatter":
		dst, from = view(n/c.Size()), me*n/c.Size()
		plan = coll.PlanReduceScatter(c, dst, src, nil, sum, opts...)
	case "Scan":
		plan, operands = coll.PlanScan(c, dst, src, sum, opts...), me+1
	case "Exscan":
		plan, operands = coll.PlanExscan(c, dst, src, sum, opts...), me
	}
	got, ranks := make([]T, dst.Len()), testkit.Numbered(operands, func(i int) int { return first + i })
	if err := cmp.Or(plan.Run(ctx), dtype.Copy(dtype.Slice(got), dst)); err != nil {
		return err
	}
	for i := 0; i < len(got) && operands > 0; i += 1 + i/300 {
		if want := f.acceptable(s, ranks, nodes, from+i); !slices.Contains(want, got[i]) {
			return fmt.Errorf("%+v of %T by %s: element %d is %v, want one of %v", s, got[i], plan.Algorithm(), i, got[i], want)
		}
	}
	return nil
}

// sums checks the rounding of halves, and averages, on a world and between two groups of it. nodes is by rank.
func sums(ctx context.Context, world *coll.Comm, nodes []int, lens ...int) error {
	lower := world.Size() / 2
	side := min(1, world.Rank()/lower)
	inter, err := world.SplitInter(ctx, side, 0)
	if err != nil {
		return err
	}
	defer inter.Close()
	if err := extremeAverages(ctx, world, []coll.Option{{}, coll.Reproducible()}, 5); err != nil {
		return err
	}
	t := testkit.Seeded(nil, 7)
	for _, name := range []string{"Allreduce", "Reduce", "ReduceScatter", "Scan", "Exscan"} {
		for i := range 2 * len(lens) {
			s := summation{name, max(1, lens[i/2]/world.Size()/world.Size()), testkit.Pick(t, 1, 1, 3), i%2 == 1, t.Chance(5)}
			for c, first := world, 0; ; c, first = inter, lower*(1-side) {
				err := cmp.Or(float16.check(ctx, c, s, first, nodes), bfloat16.check(ctx, c, s, first, nodes))
				if s.average && err == nil {
					err = cmp.Or(single.check(ctx, c, s, first, nodes), double.check(ctx, c, s, first, nodes))
				}
				if err != nil {
					return err
				}
				if c == inter || name == "Scan" || name == "Exscan" {
					break
				}
			}
		}
	}
	return nil
}

func TestHalvesAndAverages(t *testing.T) {
	for _, env := range [][2]string{{"ALLFOLD_DEVICE_COLLECTIVES", "true"}, {"ALLFOLD_DEVICE_COLLECTIVES", "false"}, {"ALLFOLD_SEGMENT_SIZE", "5000"}} {
		t.Run(env[0]+"="+env[1], func(t *testing.T) {
			t.Setenv(env[0], env[1])
			for _, nodes := range [][]int{make([]int, 2), make([]int, 7), {0, 1, 2, 3, 4}, {0, 1, 0, 2, 0, 1, 0, 0}} {
				runRanks(t, len(nodes), func(ctx context.Context, c *coll.Comm) error {
					return sums(ctx, c, nodes, 60, 3000, scaled(2_400_000)/8)
				}, coll.WithNodes(nodes))
			}
		})
	}
}

func TestKnownSumsOfHalves(t *testing.T) {
	for _, test := range []struct {
		ranks       int
		first, want float32
	}{{512, 1, 512}, {7, 256, 262}} {
		for _, perNode := range []int{test.ranks, 1, 2} {
			runRanks(t, test.ranks, func(ctx context.Context, c *coll.Comm) error {
				x := kernels.NewBFloat16(map[bool]float32{true: test.first, false: 1}[c.Rank() == 0])
				got, err := coll.AllreduceValue(ctx, c, x, kernels.Sum[kernels.BFloat16]())
				if err == nil && got.Float32() != test.want {
					err = fmt.Errorf("%d to a node: got %v, want %v", perNode, got, test.want)
				}
				return err
			}, coll.WithNodes(testkit.Numbered(test.ranks, func(rank int) int { return rank / perNode })))
		}
	}
}

// averagesTo checks that each reduction of x on all ranks, as an average, gives x.
func (f format[T]) averagesTo(ctx context.Context, c *coll.Comm, x float64, n int, option coll.Option) error {
	n *= c.Size() * max(1, c.RemoteSize())
	want, sum, opts := f.round(x), kernels.Sum[T](), []coll.Option{coll.Average(), option}
	memory := make([]T, n)
	dst, src := dtype.Slice(memory), dtype.Slice(slices.Repeat([]T{want}, n))
	type reduction struct {
		plan    *coll.Plan
		results int
	}
	all := []reduction{
		{coll.PlanAllreduce(c, dst, src, sum, opts...), n},
		{coll.PlanReduceScatter(c, dst.Sub(0, n/c.Size()), src, nil, sum, opts...), n / c.Size()},
	}
	if c.RemoteSize() == 0 {
		all = append(all,
			reduction{coll.PlanReduce(c, dst, src, sum, 0, opts...), n * (1 - min(1, c.Rank()))},
			reduction{coll.PlanScan(c, dst, src, sum, opts...), n},
			reduction{coll.PlanExscan(c, dst, src, sum, opts...), n * min(1, c.Rank())})
	}
	for i, r := range all {
		if err := r.plan.Err(); errors.Is(err, coll.ErrArgument) && option != (coll.Option{}) && option != coll.Reproducible() {
			continue // the algorithm is another collective's
		}
		clear(memory)
		if err := r.plan.Run(ctx); err != nil {
			return err
		}
		if at := slices.IndexFunc(memory[:r.results], func(got T) bool { return got != want }); at >= 0 {
			return fmt.Errorf("reduction %d of %d %T by %s: element %d is %v, want %v", i, n, want, r.plan.Algorithm(), at, f.value(memory[at]), x)
		}
	}
	return nil
}

// extremeAverages takes halves whose sums their type cannot hold, and the least, which scaling must not lose.
func extremeAverages(ctx context.Context, c *coll.Comm, options []coll.Option, n int) error {
	for _, option := range options {
		for _, x := range []float64{20000, -65504, 0x1p-24} {
			if err := float16.averagesTo(ctx, c, x, n, option); err != nil {
				return err
			}
		}
		for _, x := range []float64{0x1p127, -0x1.fep127, 0x1p-133} {
			if err := bfloat16.averagesTo(ctx, c, x, n, option); err != nil {
				return err
			}
		}
	}
	return nil
}

func TestAveragesOfHalvesDoNotOverflow(t *testing.T) {
	options := []coll.Option{{}, coll.Reproducible()}
	for _, name := range []coll.Algorithm{
		coll.Nonblocking, coll.Device, coll.NodeAware, coll.Hierarchical, coll.Binomial, coll.Chain, coll.Noncommutative, coll.Pairwise, coll.Ring,
		coll.RecursiveDoubling, coll.RecursiveHalving, coll.ReduceScatterAllgather, coll.ReduceScatterGather, coll.ReduceExchangeBcast, coll.RemoteReduceLocalScatter,
	} {
		options = append(options, coll.WithAlgorithm(name))
	}
	for _, nodes := range [][]int{{0}, make([]int, 6), {0, 1, 2, 3}, {0, 0, 0, 0, 1, 1, 1, 1}} {
		runRanks(t, len(nodes), func(ctx context.Context, c *coll.Comm) error {
			if err := cmp.Or(extremeAverages(ctx, c, options, 3), extremeAverages(ctx, c, options, 40_000/c.Size())); err != nil || c.Size() == 1 {
				return err
			}
			inter, err := c.SplitInter(ctx, c.Rank()%2, 0)
			if err != nil {
				return err
			}
			defer inter.Close()
			return extremeAverages(ctx, inter, options, 3)
		}, coll.WithNodes(nodes))
	}
}
