package coll_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
)

// arguments makes the buffers of one rank's calls, and watches them.
type arguments struct {
	ranks, n int
	made     []weak.Pointer[float64]
}

func (a *arguments) slice(n int) []float64 {
	s := make([]float64, n)
	a.made = append(a.made, weak.Make(&s[0]))
	return s
}

func (a *arguments) one() []float64 { return a.slice(a.n) }
func (a *arguments) all() []float64 { return a.slice(a.n * a.ranks) }
func (a *arguments) list() [][]float64 {
	return series(a.ranks, func(int) []float64 { return a.one() })
}
func (a *arguments) view() dtype.View[float64] {
	return dtype.NewView(a.slice(2*a.n), 0, a.n, dtype.Resized(dtype.Elem(), 0, 2))
}

// released allows for a peer that is still on its way out of the call.
func (a *arguments) released() error {
	for i, p := range a.made {
		for tries := 0; p.Value() != nil; tries++ {
			if tries == 100 {
				return fmt.Errorf("buffer %d of the call is still reachable", i)
			}
			time.Sleep(time.Duration(tries) * 100 * time.Microsecond)
			runtime.GC()
		}
	}
	return nil
}

// Every rank passes every argument, also those that it has no use for.
func TestCallsKeepNoBuffers(t *testing.T) {
	const ranks = 4
	calls := func(ctx context.Context, c *coll.Comm, a *arguments) map[string]func() error {
		next, previous := (c.Rank()+1)%ranks, (c.Rank()+ranks-1)%ranks
		return map[string]func() error{
			"Bcast":         func() error { return coll.Bcast(ctx, c, a.one(), 1) },
			"Allreduce":     func() error { return coll.Allreduce(ctx, c, a.one(), a.one(), sum) },
			"Reduce":        func() error { return coll.Reduce(ctx, c, a.one(), a.one(), sum, 1) },
			"ReduceScatter": func() error { return coll.ReduceScatter(ctx, c, a.one(), a.all(), nil, sum) },
			"Exscan":        func() error { return coll.Exscan(ctx, c, a.one(), a.one(), sum) },
			"Scatter":       func() error { return coll.Scatter(ctx, c, a.one(), a.all(), 1) },
			"Gather":        func() error { return coll.Gather(ctx, c, a.all(), a.one(), 1) },
			"Allgather":     func() error { return coll.Allgather(ctx, c, a.all(), a.one()) },
			"Alltoall":      func() error { return coll.Alltoall(ctx, c, a.all(), a.all()) },
			"Scatterv":      func() error { return coll.Scatterv(ctx, c, a.one(), a.list(), 1) },
			"Gatherv":       func() error { return coll.Gatherv(ctx, c, a.list(), a.one(), 1) },
			"Allgatherv":    func() error { return coll.Allgatherv(ctx, c, a.list(), a.one()) },
			"Alltoallv":     func() error { return coll.Alltoallv(ctx, c, a.list(), a.list()) },
			"Sparse":        func() error { return errorOf(coll.AlltoallSparse(ctx, c, map[int][]float64{next: a.one()})) },
			"Run":           func() error { return coll.PlanAllreduce(c, a.view(), a.view(), sum).Run(ctx) },
			"Start":         func() error { return coll.PlanAllreduce(c, a.view(), a.view(), sum).Start(ctx).Wait() },
			"Sendrecv":      func() error { return errorOf(coll.Sendrecv(ctx, c, a.one(), previous, a.one(), next, 0)) },
			"Send and Recv": func() error {
				if c.Rank()%2 == 0 {
					return coll.Send(ctx, c, a.one(), next, 0)
				}
				return errorOf(coll.Recv(ctx, c, a.one(), previous, 0))
			},
			"Neighbors": func() error {
				dsts, srcs := []dtype.View[float64]{a.view()}, []dtype.View[float64]{a.view()}
				return coll.PlanNeighborAlltoallv(c, dsts, []int{previous}, srcs, []int{next}).Run(ctx)
			},
			"refused": func() error {
				err := coll.Gatherv(ctx, c, a.list()[1:], a.one(), 1)
				if err == nil && c.Rank() == 1 {
					return errors.New("a short list was accepted")
				}
				return nil
			},
		}
	}
	for name := range calls(t.Context(), nil, nil) {
		for _, nodes := range [][]int{{0, 0, 0, 0}, {0, 0, 1, 1}} {
			for _, n := range []int{4, 20_000} {
				run(t, ranks, func(ctx context.Context, c *coll.Comm) error {
					a := &arguments{ranks: ranks, n: n}
					if err := calls(ctx, c, a)[name](); err != nil {
						return err
					}
					if err := a.released(); err != nil {
						t.Errorf("%s of %d on nodes %v, rank %d: %v", name, n, nodes, c.Rank(), err)
					}
					return nil
				}, coll.WithNodes(nodes))
			}
		}
	}
}
