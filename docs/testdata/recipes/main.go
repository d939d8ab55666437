// Command recipes runs the snippets that need other libraries, and checks what they have done.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"gonum.org/v1/gonum/mat"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

func main() {
	ctx := context.Background()
	if err := errors.Join(coll.Run(ctx, 3, dense), coll.Run(ctx, 3, columns), histogram(ctx)); err != nil {
		log.Fatal(err)
	}
	fmt.Println("all agree")
}

func expect(got []float64, want ...float64) error {
	if !slices.Equal(got, want) {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	return nil
}

func dense(ctx context.Context, c *coll.Comm) error {
	all := []float64{1, 2, 3, 4, 5, float64(c.Rank())}
	m := mat.NewDense(2, 3, all).Slice(0, 2, 1, 3).(*mat.Dense)
	// Snippet: guide.md RawMatrix
	return errors.Join(err, expect(all, 1, 6, 9, 4, 15, 3))
}

// columns gives rank 0 a sliced and a whole array with nulls, rank 1 no chunks, and rank 2 an empty array and two without a bitmap.
func columns(ctx context.Context, c *coll.Comm) (err error) {
	const null = -999
	build := func(values ...float64) arrow.Array {
		builder := array.NewFloat64Builder(memory.DefaultAllocator)
		valid := make([]bool, len(values))
		for i, x := range values {
			valid[i] = x != null
		}
		builder.AppendValues(values, valid)
		return builder.NewArray()
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Float64Traits.CastToBytes([]float64{6, 7}))}
	bare := array.NewFloat64Data(array.NewData(arrow.PrimitiveTypes.Float64, 2, buffers, nil, 0, 0))
	chunks := [][]arrow.Array{
		{array.NewSlice(build(50, null, 50, 50, 50, 1, 2, null, null, 3, 50), 5, 10), build(null, 4, 5)},
		nil,
		{build(), bare, array.NewSlice(bare, 1, 2)},
	}
	column := arrow.NewChunked(arrow.PrimitiveTypes.Float64, chunks[c.Rank()])
	// Snippet: guide.md Float64Values
	// The values are 1 to 7, and 7 again. Merging rounds, so compare millionths.
	got := []float64{float64(all.N), math.Round(1e6 * all.Mean), math.Round(1e6 * all.Variance(1))}
	return errors.Join(err, expect(got, 8, 4_375_000, 5_125_000))
}

func histogram(ctx context.Context) error {
	// Snippet: observing.md promauto
	if err := errors.Join(err, coll.Barrier(ctx, c, coll.Label("start")), c.Close()); err != nil {
		return err
	}
	if !seconds.DeleteLabelValues("Barrier", "start") {
		return errors.New("the histogram lacks the Barrier")
	}
	return nil
}
