package coll_test

import (
	"bytes"
	"context"
	"errors"
	"log"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

func zeros(n int) dtype.View[float64] { return dtype.Slice(make([]float64, n)) }

func TestSelection(t *testing.T) {
	ordered := kernels.NewOp(kernels.Noncommutative, func(l, _ float64) float64 { return l })
	reduceScatter := func(each int, op kernels.Op[float64]) func(*coll.Comm) *coll.Plan {
		return func(c *coll.Comm) *coll.Plan {
			return coll.PlanReduceScatter(c, zeros(each), zeros(each*c.Size()), nil, op)
		}
	}
	allreduce := func(op kernels.Op[float64], opts ...coll.Option) func(*coll.Comm) *coll.Plan {
		return func(c *coll.Comm) *coll.Plan { return coll.PlanAllreduce(c, zeros(8), zeros(8), op, opts...) }
	}
	const off = "ALLFOLD_REDUCE_SCATTER_DEVICE_COLLECTIVE= False"
	for _, test := range []struct {
		want  coll.Algorithm
		plan  func(*coll.Comm) *coll.Plan
		nodes []int
		env   []string
	}{
		{coll.Device, reduceScatter(1, sum), make([]int, 4), nil},
		{coll.RecursiveHalving, reduceScatter(16383, sum), make([]int, 4), []string{off}},
		{coll.Pairwise, reduceScatter(16384, sum), make([]int, 4), []string{off}},
		{coll.Pairwise, reduceScatter(2, sum), make([]int, 4), []string{off, "ALLFOLD_REDUCE_SCATTER_COMMUTATIVE_LONG_MSG_SIZE=64"}},
		{coll.Noncommutative, reduceScatter(1, ordered), make([]int, 4), []string{off}},
		{coll.RecursiveDoubling, reduceScatter(1, ordered), make([]int, 3), []string{off}},
		{coll.Ring, allreduce(sum), make([]int, 3), []string{"ALLFOLD_ALLREDUCE_INTRA_ALGORITHM= Ring "}},
		{coll.Chain, allreduce(sum, coll.WithAlgorithm("CHAIN")), make([]int, 3), []string{"ALLFOLD_ALLREDUCE_INTRA_ALGORITHM=ring"}},
		{coll.NodeAware, allreduce(sum), []int{0, 1, 0, 1}, nil},
		{coll.NodeAware, allreduce(ordered), []int{5, 5, 2}, nil},
		{coll.RecursiveDoubling, allreduce(ordered), []int{0, 1, 0, 1}, nil},
		{coll.Chain, allreduce(sum, coll.Reproducible()), []int{0, 0, 1}, nil},
	} {
		t.Run(string(test.want), func(t *testing.T) {
			for _, entry := range test.env {
				name, value, _ := strings.Cut(entry, "=")
				t.Setenv(name, value)
			}
			run(t, len(test.nodes), func(ctx context.Context, c *coll.Comm) error {
				plan := test.plan(c)
				return errors.Join(equal([]coll.Algorithm{plan.Algorithm()}, []coll.Algorithm{test.want}), plan.Run(ctx))
			}, coll.WithNodes(test.nodes))
		})
	}
}

func TestReproducibleGivesTheSerialBits(t *testing.T) {
	input := func(rank, i int) float64 { return math.Sin(float64(rank*31+i)) * math.Pow10(rank*5%17) }
	for _, nodes := range [][]int{{0, 0, 0, 0, 0, 0}, {0, 1, 0, 1, 2, 2}} {
		run(t, 6, func(ctx context.Context, c *coll.Comm) error {
			x := series(50_000, func(i int) float64 { return input(c.Rank(), i) })
			want := series(len(x), func(i int) float64 { return serial(6, i, input, func(l, r float64) float64 { return l + r }) })
			return errors.Join(coll.Allreduce(ctx, c, x, x, sum, coll.Reproducible()), equal(x, want))
		}, coll.WithNodes(nodes))
	}
}

func TestBadSettings(t *testing.T) {
	for entry, text := range map[string]string{
		"ALLFOLD_SCATTER_INTER_ALGORITHM=binomial": "want one of auto, nb, remote_send_local_scatter, linear",
		"ALLFOLD_DEVICE_COLLECTIVES=maybe":         "want true or false",
		"ALLFOLD_SEGMENT_SIZE=0":                   "at least 1",
		"ALLFOLD_ALLREDUCE_ALGORITHM=ring":         "is not a setting",
	} {
		name, value, _ := strings.Cut(entry, "=")
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			if err := coll.Run(t.Context(), 2, barrier); !errors.Is(err, coll.ErrArgument) || !strings.Contains(err.Error(), text) {
				t.Errorf("got %v, want %q", err, text)
			}
		})
	}
}

func TestDebugLogsTheChoice(t *testing.T) {
	var logged bytes.Buffer
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	run(t, 1, allreduce(8, sum))
	t.Setenv("ALLFOLD_DEBUG", "1")
	run(t, 1, allreduce(9, sum))
	if got := logged.String(); strings.Count(got, "\n") != 1 || !strings.Contains(got, `call="Allreduce of 9 float64 with Sum" algorithm=device`) {
		t.Errorf("logged %q", got)
	}
}

func TestBadArgumentsOfEveryKind(t *testing.T) {
	x, ordered := make([]float64, 12), kernels.NewOp(kernels.Noncommutative, math.Max)
	three := func(a, b, c []float64) []dtype.View[float64] {
		return []dtype.View[float64]{dtype.Slice(a), dtype.Slice(b), dtype.Slice(c)}
	}
	type comm = *coll.Comm
	for text, plan := range map[string]func(comm) *coll.Plan{
		"root is 3; want 0 to 2": func(c comm) *coll.Plan { return coll.PlanBcast(c, zeros(1), 3) },
		"root is -3":             func(c comm) *coll.Plan { return coll.PlanBcast(c, zeros(1), coll.Root) },
		"counts[1] is -1":        func(c comm) *coll.Plan { return coll.PlanReduceScatter(c, zeros(0), zeros(0), []int{1, -1, 0}, sum) },
		"total overflows": func(c comm) *coll.Plan {
			return coll.PlanReduceScatter(c, zeros(1), zeros(0), []int{math.MaxInt, 1, 0}, sum)
		},
		"counts add up to 3":        func(c comm) *coll.Plan { return coll.PlanReduceScatter(c, zeros(1), zeros(4), []int{1, 1, 1}, sum) },
		"counts has 0 entries":      func(c comm) *coll.Plan { return coll.PlanReduceScatter(c, zeros(0), zeros(0), []int{}, sum) },
		"cannot share equally":      func(c comm) *coll.Plan { return coll.PlanReduceScatter(c, zeros(1), zeros(4), nil, sum) },
		"this rank's count is 1":    func(c comm) *coll.Plan { return coll.PlanReduceScatter(c, zeros(2), zeros(3), nil, sum) },
		"src has 4 elements, which": func(c comm) *coll.Plan { return coll.PlanAlltoall(c, zeros(3), zeros(4)) },
		"blocks of 2 and of 1":      func(c comm) *coll.Plan { return coll.PlanAllgather(c, zeros(6), zeros(1)) },
		"this rank's own block":     func(c comm) *coll.Plan { return coll.PlanAllgather(c, dtype.Slice(x), dtype.Slice(x[:4])) },
		"dsts has 0 entries":        func(c comm) *coll.Plan { return coll.PlanGatherv(c, nil, zeros(1), 1) },
		"sends itself 2 elements":   func(c comm) *coll.Plan { return coll.PlanAllgatherv(c, three(nil, x, nil), zeros(2)) },
		"overlaps another dst":      func(c comm) *coll.Plan { return coll.PlanAllgatherv(c, three(x[:3], nil, x[2:]), zeros(0)) },
		"or a src other than": func(c comm) *coll.Plan {
			return coll.PlanAlltoallv(c, three(x[:3], nil, x[6:]), three(nil, nil, x[3:7]))
		},
		"names an element twice": func(c comm) *coll.Plan {
			return coll.PlanBcast(c, dtype.NewView(x, 0, 2, dtype.Resized(dtype.Elem(), 0, 0)), 0)
		},
		"ring needs a commutative op": func(c comm) *coll.Plan {
			return coll.PlanAllreduce(c, zeros(1), zeros(1), ordered, coll.WithAlgorithm(coll.Ring))
		},
		"to be a power of two": func(c comm) *coll.Plan {
			return coll.PlanReduceScatter(c, zeros(1), zeros(3), nil, sum, coll.WithAlgorithm(coll.Noncommutative))
		},
		"which Reproducible forbids": func(c comm) *coll.Plan {
			return coll.PlanScan(c, zeros(1), zeros(1), sum, coll.Reproducible(), coll.WithAlgorithm(coll.RecursiveDoubling))
		},
		"auto, nb, device, node_aware, dissemination": func(c comm) *coll.Plan { return coll.PlanBarrier(c, coll.WithAlgorithm("tree")) },
	} {
		odd := func(ctx context.Context, c comm) error { return plan(c).Start(ctx).Wait() }
		wantFaults(t, outcomes(t, 3, oddOneOut(1, odd, barrier)), coll.ErrArgument, text, []int{1})
	}
}
