// Command cg solves Poisson's equation by conjugate gradients. Each rank has a
// band of columns, so its halos are strided, and travel without being packed.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/examples/internal/launch"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

const (
	rows, columns  = 48, 16 // of one rank's band
	width          = columns + 2
	cells          = (rows + 2) * width // with a ghost cell all round
	mostIterations = 10_000
)

func main() { launch.Main(rank) }

// interior yields the index of each cell that is not a ghost.
func interior(yield func(int) bool) {
	for i := range rows * columns {
		if !yield((i/columns+1)*width + i%columns + 1) {
			return
		}
	}
}

// laplacian returns a function that sets out to the five-point stencil of in.
func laplacian(c *coll.Comm, out, in []float64) func(context.Context) error {
	column := func(x int) dtype.View[float64] {
		return dtype.NewView(in, width+x, 1, dtype.Vector(rows, 1, width, dtype.Elem()))
	}
	left, right := c.Rank()-1, c.Rank()+1
	if left < 0 {
		left = coll.ProcNull
	}
	if right == c.Size() {
		right = coll.ProcNull
	}
	rightward := coll.PlanSendrecv(c, column(0), left, column(columns), right, 0)
	leftward := coll.PlanSendrecv(c, column(columns+1), right, column(1), left, 1)
	return func(ctx context.Context) error {
		if err := coll.WaitAll(rightward.Start(ctx), leftward.Start(ctx)); err != nil {
			return err
		}
		for i := range interior {
			out[i] = 4*in[i] - in[i-1] - in[i+1] - in[i-width] - in[i+width]
		}
		return nil
	}
}

func dot(ctx context.Context, c *coll.Comm, a, b []float64) (float64, error) {
	sum := 0.0
	for i := range interior {
		sum += a[i] * b[i]
	}
	return coll.AllreduceValue(ctx, c, sum, kernels.Sum[float64]())
}

func rank(ctx context.Context, c *coll.Comm) error {
	// The right-hand side comes from a known solution, with no communication.
	exact := func(i int) float64 {
		y, x := i/width, c.Rank()*columns+i%width
		if y == 0 || y > rows || x == 0 || x > c.Size()*columns {
			return 0
		}
		return math.Sin(float64(x*y) / 50)
	}
	x, residual, direction, applied := make([]float64, cells), make([]float64, cells), make([]float64, cells), make([]float64, cells)
	for i := range interior {
		residual[i] = 4*exact(i) - exact(i-1) - exact(i+1) - exact(i-width) - exact(i+width)
	}
	apply, norm, iterations := laplacian(c, applied, direction), math.Inf(1), 0
	for ; norm > 1e-22 && iterations < mostIterations; iterations++ {
		next, err := dot(ctx, c, residual, residual)
		if err != nil {
			return err
		}
		for i := range interior {
			direction[i] = residual[i] + next/norm*direction[i]
		}
		norm, err = next, apply(ctx)
		curvature, dotErr := dot(ctx, c, direction, applied)
		if err := errors.Join(err, dotErr); err != nil {
			return err
		}
		for i := range interior {
			x[i] += norm / curvature * direction[i]
			residual[i] -= norm / curvature * applied[i]
		}
	}

	worst := 0.0
	for i := range interior {
		worst = max(worst, math.Abs(x[i]-exact(i)))
	}
	worst, err := coll.AllreduceValue(ctx, c, worst, kernels.Max[float64]())
	switch {
	case err != nil:
		return err
	case !(worst < 1e-8):
		return fmt.Errorf("the solution is off by %g", worst)
	case c.Rank() == 0:
		fmt.Printf("%d by %d cells on %d ranks, %d iterations, error %.1e: verified\n", rows, c.Size()*columns, c.Size(), iterations, worst)
	}
	return nil
}
