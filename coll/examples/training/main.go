// Command training fits a linear model by data-parallel gradient descent. Each step
// averages the whole gradient in one call, which is faster than many short ones.
//
// When a worker dies the others take in its replacement, if the launcher starts
// one, or else shrink the job. To see each:
//
//	allfoldrun -max-restarts 1 -n 4 training -kill 0
//	allfoldrun -keep-going -n 4 training -kill 0
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/examples/internal/launch"
	"github.com/allfold/allfold/kernels"
)

const (
	features, samples, steps = 64, 1024, 150
	learningRate             = 0.5
)

var victim = flag.Int("kill", -1, "the `rank` that dies halfway")

func main() { launch.Main(rank) }

func trueWeight(feature int) float64 { return math.Cos(float64(feature)) }

type sample struct {
	x [features]float64
	y float64
}

// shard returns this rank's share of a data set that is the same for any number of ranks.
func shard(c *coll.Comm) (mine []sample) {
	for i := c.Rank(); i < samples; i += c.Size() {
		var s sample
		rng := rand.New(rand.NewPCG(1, uint64(i)))
		for f := range s.x {
			s.x[f] = rng.NormFloat64()
			s.y += trueWeight(f) * s.x[f]
		}
		mine = append(mine, s)
	}
	return mine
}

// A model is the weights, and how far training has got.
type model struct {
	weights [features]float64
	step    int
}

func (m *model) train(ctx context.Context, c *coll.Comm) error {
	data := shard(c)
	gradient := make([]float64, features)
	for ; m.step < steps; m.step++ {
		if m.step == steps/2 && c.WorldRank() == *victim && !launch.IsReplacement() {
			launch.Die()
		}
		clear(gradient)
		for _, s := range data {
			miss := -s.y
			for f, w := range m.weights {
				miss += w * s.x[f]
			}
			for f, x := range s.x {
				gradient[f] += miss * x / float64(len(data))
			}
		}
		if err := coll.Allreduce(ctx, c, gradient, gradient, kernels.Sum[float64](), coll.Average()); err != nil {
			return err
		}
		for f := range m.weights {
			m.weights[f] -= learningRate * gradient[f]
		}
	}
	return nil
}

// resume gives all ranks the model of the one that has got furthest. A failure may have struck
// between two of them, and a replacement starts with nothing.
func (m *model) resume(ctx context.Context, c *coll.Comm) error {
	furthest, err := coll.AllreduceValue(ctx, c, kernels.Loc[int]{Value: m.step, Index: c.Rank()}, kernels.MaxLoc[int]())
	shared := []model{*m}
	if err == nil {
		err = coll.Bcast(ctx, c, shared, furthest.Index)
	}
	if err != nil {
		return err
	}
	*m = shared[0]
	return m.train(ctx, c)
}

// regroup returns the communicator to go on with after a loss.
func regroup(ctx context.Context, c *coll.Comm) (*coll.Comm, error) {
	if !launch.ReplacesRanks() {
		return c.Shrink(ctx)
	}
	c.Close() // fails the ranks that still wait for this one, so they regroup too; its error only repeats the loss
	for {
		if c, err := coll.Join(ctx); !errors.Is(err, coll.ErrPeerLost) {
			return c, err
		}
	}
}

func rank(ctx context.Context, c *coll.Comm) error {
	var m model
	err := m.resume(ctx, c)
	for errors.Is(err, coll.ErrPeerLost) {
		c, err = regroup(ctx, c)
		if err != nil {
			return err
		}
		defer c.Close()
		err = m.resume(ctx, c)
	}
	if err != nil {
		return err
	}
	for f, w := range m.weights {
		if !(math.Abs(w-trueWeight(f)) < 1e-9) {
			return fmt.Errorf("weight %d is %v, want %v", f, w, trueWeight(f))
		}
	}
	if c.Rank() == 0 {
		fmt.Printf("%d weights after %d steps on %d ranks: verified\n", features, m.step, c.Size())
	}
	return nil
}
