// Command recipes runs the snippets that need other libraries, and checks what they have done.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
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

func columns(ctx context.Context, c *coll.Comm) error {
	builder := array.NewFloat64Builder(memory.DefaultAllocator)
	builder.AppendValues([]float64{5, float64(c.Rank())}, nil)
	column := builder.NewFloat64Array()
	// Snippet: guide.md Float64Values
	return expect([]float64{sums.Value(0), sums.Value(1)}, 15, 3)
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
