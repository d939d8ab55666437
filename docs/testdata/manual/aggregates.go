package main

import (
	"context"
	"math"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

func aggregates(ctx context.Context, c *coll.Comm) error {
	x, bitmap := []float32{-999, float32(math.NaN()), float32(6 * c.Rank())}, []byte{0b110}
	// Snippet: aggregates.md kernels.MeanVar
	return expect(err, all, kernels.Moments{N: 4, Mean: 9, M2: 180})
}
