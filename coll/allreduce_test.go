package coll_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

func checkAllreduce[T comparable](t *testing.T, sizes []int, op kernels.Op[T], combine func(l, r T) T, input func(rank, i int) T, opts ...coll.Option) {
	for _, p := range sizes {
		for _, n := range []int{0, 1, 3, 6, 7, 64, 65, 128, 129, 1000, 20_001} {
			want := series(n, func(i int) T { return serial(p, i, input, combine) })
			run(t, p, func(ctx context.Context, c *coll.Comm) error {
				src, dst := series(n, func(i int) T { return input(c.Rank(), i) }), make([]T, n)
				if err := errors.Join(coll.Allreduce(ctx, c, dst, src, op, opts...), equal(dst, want)); err != nil {
					return err
				}
				return errors.Join(coll.Allreduce(ctx, c, src, src, op, opts...), equal(src, want))
			})
		}
	}
}

func TestAllreduceEqualsSerialLoop(t *testing.T) {
	few, many := []int{1, 2, 3, 4, 7, 8}, []int{16, 17, 65}
	add := func(l, r float64) float64 { return l + r }
	inexact := func(rank, i int) float64 { return math.Sin(float64(rank*7919+i)) * math.Pow10(rank%9) }
	checkAllreduce(t, few, sum, add, inexact)
	checkAllreduce(t, many, sum, add, inexact, coll.Reproducible()) // more than eight would regroup a short sum
	all := slices.Concat(few, many)
	checkAllreduce(t, all, kernels.Xor[uint8](), func(l, r uint8) uint8 { return l ^ r }, func(rank, i int) uint8 { return uint8(rank*i + i>>8 + rank) })
	checkAllreduce(t, all, composeOp, compose, func(rank, i int) affine { return affine{uint64(2*(rank+i) + 3), uint64(rank*i + 1)} })
}

func TestMaxKeepsNaNAndPositiveZero(t *testing.T) {
	for _, n := range []int{5, 1001} {
		run(t, 3, func(ctx context.Context, c *coll.Comm) error {
			x := series(n, func(i int) float64 { return []float64{1, math.NaN(), 3}[(i+c.Rank())%3] })
			zeros := series(n, func(i int) float64 { return math.Copysign(0, -float64((i+c.Rank())%3)+0.5) })
			err := errors.Join(coll.Allreduce(ctx, c, x, x, kernels.Max[float64]()), coll.Allreduce(ctx, c, zeros, zeros, kernels.Max[float64]()))
			if slices.ContainsFunc(x, func(v float64) bool { return !math.IsNaN(v) }) || slices.ContainsFunc(zeros, math.Signbit) {
				t.Errorf("rank %d got %v and %v", c.Rank(), x, zeros)
			}
			return err
		})
	}
}

func TestRepeatedCallsDoNotMix(t *testing.T) {
	for _, p := range []int{2, 8} {
		run(t, p, func(ctx context.Context, c *coll.Comm) error {
			for call := range 1000 {
				x := slices.Repeat([]int{call * c.Rank()}, 1+call%3*100)
				err := coll.Allreduce(ctx, c, x, x, kernels.Sum[int]())
				if err := errors.Join(err, equal(x, slices.Repeat([]int{call * p * (p - 1) / 2}, len(x)))); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

func TestTypesMatchByStructure(t *testing.T) {
	type meters float64
	run(t, 2, func(ctx context.Context, c *coll.Comm) error {
		if c.Rank() == 0 {
			x := slices.Repeat([]meters{1}, 500)
			return errors.Join(coll.Allreduce(ctx, c, x, x, kernels.Sum[meters]()), equal(x, slices.Repeat([]meters{3}, 500)))
		}
		x := slices.Repeat([]float64{2}, 500)
		return errors.Join(coll.Allreduce(ctx, c, x, x, sum), equal(x, slices.Repeat([]float64{3}, 500)))
	})
}

func TestBarrierWaitsForAll(t *testing.T) {
	for _, p := range []int{3, 100} {
		arrived := make([]bool, p)
		run(t, p, func(ctx context.Context, c *coll.Comm) error {
			arrived[c.Rank()] = true
			return errors.Join(coll.Barrier(ctx, c), equal(arrived, slices.Repeat([]bool{true}, p)))
		})
	}
}

func TestPlanOverDifferentLayouts(t *testing.T) {
	const p = 4
	input := func(rank, i int) affine { return affine{uint64(2*(rank+i) + 3), uint64(rank*i + 1)} }
	for _, n := range []int{1, 3, 60, 30_000} {
		want := series(n, func(i int) affine { return serial(p, i, input, compose) })
		run(t, p, func(ctx context.Context, c *coll.Comm) error {
			stride := []int{1, -3, 2, 5}[c.Rank()]
			origin := max(0, -stride*(n-1))
			memory, expected := make([]affine, 5*n), make([]affine, 5*n)
			for i := range n {
				expected[origin+i*stride] = want[i]
			}
			v := dtype.NewView(memory, origin, n, dtype.Resized(dtype.Elem(), 7, stride))
			src := dtype.Slice(series(n, func(i int) affine { return input(c.Rank(), i) }))
			if err := errors.Join(coll.PlanAllreduce(c, v, src, composeOp).Run(ctx), equal(memory, expected)); err != nil {
				return err
			}
			return errors.Join(dtype.Copy(v, src), coll.PlanAllreduce(c, v, v, composeOp).Run(ctx), equal(memory, expected))
		})
	}
}

func TestFarOffsetNeedsNoLargeTemporary(t *testing.T) {
	const far = 1 << 17
	lone := dtype.HIndexed([]int{1}, []int{far}, dtype.Elem())
	memory := series(3, func(int) []float64 { return make([]float64, far+1) })
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run(t, 3, func(ctx context.Context, c *coll.Comm) (err error) {
		x := memory[c.Rank()]
		x[far] = 1
		for _, l := range []dtype.Layout{lone, dtype.Resized(lone, 0, far+1)} {
			v := dtype.NewView(x, 0, 1, l)
			err = errors.Join(err, coll.PlanAllreduce(c, v, v, sum).Run(ctx), coll.PlanAllreduce(c, v, v, sum, coll.WithAlgorithm(coll.Ring)).Run(ctx))
		}
		return errors.Join(err, equal(x[far-1:], []float64{0, 81}))
	})
	runtime.ReadMemStats(&after)
	if after.TotalAlloc-before.TotalAlloc > 8*far/2 {
		t.Errorf("allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}

// Results this long bypass the caches, in a way that depends on their alignment.
func TestResultsBeyondTheCaches(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under emulation")
	}
	const n = 40<<20 + 77
	input := func(rank, i int) uint8 { return uint8(i*(2*rank+1) + i>>8) }
	run(t, 2, func(ctx context.Context, c *coll.Comm) error {
		src, dst := series(n, func(i int) uint8 { return input(c.Rank(), i) }), make([]uint8, n+20)
		want := append(append(make([]uint8, 13), series(n, func(i int) uint8 { return input(0, i) + input(1, i) })...), make([]uint8, 7)...)
		return errors.Join(coll.Allreduce(ctx, c, dst[13:][:n], src, kernels.Sum[uint8]()), equal(dst, want))
	})
}

var huge = flag.Bool("huge", false, "run the test that needs 6 GiB")

func TestCountsBeyond32Bits(t *testing.T) {
	if !*huge {
		t.Skip("needs -huge")
	}
	count := 1 << 30
	run(t, 2, func(ctx context.Context, c *coll.Comm) (err error) {
		src, dst := bytes.Repeat([]byte{1}, 2*count), make([]byte, count)
		for _, algorithm := range []coll.Algorithm{coll.Device, coll.Pairwise, coll.RecursiveHalving} {
			clear(dst)
			err = errors.Join(err, coll.ReduceScatter(ctx, c, dst, src, []int{count, count}, kernels.Sum[byte](), coll.WithAlgorithm(algorithm)),
				equal([]int{bytes.Count(dst, []byte{2})}, []int{count}))
		}
		return err
	})
}

func TestOpSeesOnlyTheRanksData(t *testing.T) {
	lcm := kernels.NewOp(kernels.Noncommutative, func(l, r int) int {
		if l == 0 || r == 0 {
			panic("an operand that no rank gave")
		}
		gcd := l
		for b := r; b != 0; {
			gcd, b = b, gcd%b
		}
		return l / gcd * r
	})
	for p, want := range map[int]int{4: 12, 5: 60, 6: 60, 7: 420, 9: 2520, 12: 27720} {
		run(t, p, func(ctx context.Context, c *coll.Comm) error {
			src, dst := slices.Repeat([]int{c.Rank() + 1}, p), []int{0}
			err := coll.ReduceScatter(ctx, c, dst, src, nil, lcm, coll.WithAlgorithm(coll.RecursiveDoubling))
			return errors.Join(err, equal(dst, []int{want}))
		})
	}
}
