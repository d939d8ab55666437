// Command training fits a linear model by data-parallel gradient descent. Each
// bucket of the gradient is on its way while the rank computes the next.
//
// When a worker dies the others shrink the job and go on. To see that:
//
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
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

const (
	features, bucketLen = 64, 16
	samples, steps      = 1024, 150
	learningRate        = 0.5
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
	data, gradient := shard(c), make([]float64, features)
	var buckets []*coll.Plan
	for first := 0; first < features; first += bucketLen {
		bucket := dtype.Slice(gradient[first:][:bucketLen])
		buckets = append(buckets, coll.PlanAllreduce(c, bucket, bucket, kernels.Sum[float64]()))
	}
	misses, requests := make([]float64, len(data)), make([]*coll.Request, len(buckets))
	for ; m.step < steps; m.step++ {
		if m.step == steps/2 && c.WorldRank() == *victim {
			launch.Die()
		}
		for i, s := range data {
			misses[i] = -s.y
			for f, w := range m.weights {
				misses[i] += w * s.x[f]
			}
		}
		clear(gradient)
		for b, bucket := range buckets {
			for i := range data {
				for f := b * bucketLen; f < (b+1)*bucketLen; f++ {
					gradient[f] += misses[i] * data[i].x[f]
				}
			}
			requests[b] = bucket.Start(ctx)
		}
		if err := coll.WaitAll(requests...); err != nil {
			return err
		}
		for f := range m.weights {
			m.weights[f] -= learningRate * gradient[f] / samples
		}
	}
	return nil
}

// resume gives all ranks the model of the one that has got furthest: a failure may have struck between two of them.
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

func rank(ctx context.Context, c *coll.Comm) error {
	var m model
	err := m.train(ctx, c)
	for errors.Is(err, coll.ErrPeerLost) {
		if c, err = c.Shrink(ctx); err != nil {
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
