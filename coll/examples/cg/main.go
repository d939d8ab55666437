// Command cg solves Poisson's equation by conjugate gradients. Each rank has a
// band of columns, so its halos are strided, and travel without being packed.
// Its dot products are exact, so it gives the same bits on any number of ranks.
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
	rows, columns = 48, 96
	maxIterations = 10_000
)

func main() { launch.Main(rank) }

// A band is one rank's columns of the grid. Its cells have a ghost all round.
type band struct{ first, columns int }

func (b band) width() int          { return b.columns + 2 }
func (b band) newCells() []float64 { return make([]float64, (rows+2)*b.width()) }

// interior yields the index of each cell that is not a ghost.
func (b band) interior(yield func(int) bool) {
	for i := range rows * b.columns {
		if !yield((i/b.columns+1)*b.width() + i%b.columns + 1) {
			return
		}
	}
}

// laplacian returns a function that sets out to the five-point stencil of in.
func (b band) laplacian(c *coll.Comm, out, in []float64) func(context.Context) error {
	width := b.width()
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
	rightward := coll.PlanSendrecv(c, column(0), left, column(b.columns), right, 0)
	leftward := coll.PlanSendrecv(c, column(b.columns+1), right, column(1), left, 1)
	return func(ctx context.Context) error {
		if err := coll.WaitAll(rightward.Start(ctx), leftward.Start(ctx)); err != nil {
			return err
		}
		for i := range b.interior {
			out[i] = 4*in[i] - in[i-1] - in[i+1] - in[i-width] - in[i+width]
		}
		return nil
	}
}

// dot may include the ghosts, since those of x are zero.
func dot(ctx context.Context, c *coll.Comm, x, y []float64) (float64, error) {
	var sum kernels.Exact
	if err := sum.AddProducts(x, y); err != nil {
		return 0, err
	}
	sum, err := coll.AllreduceValue(ctx, c, sum, kernels.SumExact())
	return sum.Float64(), err
}

func rank(ctx context.Context, c *coll.Comm) error {
	if c.Size() > columns {
		return fmt.Errorf("%d ranks are too many for %d columns", c.Size(), columns)
	}
	first := columns * c.Rank() / c.Size()
	b := band{first, columns*(c.Rank()+1)/c.Size() - first}
	width := b.width()
	// The right-hand side comes from a known solution, with no communication.
	exact := func(i int) float64 {
		y, x := i/width, b.first+i%width
		if y == 0 || y > rows || x == 0 || x > columns {
			return 0
		}
		return math.Sin(float64(x*y) / 50)
	}
	x, residual, direction, applied := b.newCells(), b.newCells(), b.newCells(), b.newCells()
	for i := range b.interior {
		residual[i] = 4*exact(i) - exact(i-1) - exact(i+1) - exact(i-width) - exact(i+width)
	}
	apply := b.laplacian(c, applied, direction)
	norm := math.Inf(1)
	iterations := 0
	for ; norm > 1e-22 && iterations < maxIterations; iterations++ {
		next, err := dot(ctx, c, residual, residual)
		if err != nil {
			return err
		}
		for i := range b.interior {
			direction[i] = residual[i] + next/norm*direction[i]
		}
		norm = next
		err = apply(ctx)
		curvature, dotErr := dot(ctx, c, applied, direction)
		if err := errors.Join(err, dotErr); err != nil {
			return err
		}
		for i := range b.interior {
			x[i] += norm / curvature * direction[i]
			residual[i] -= norm / curvature * applied[i]
		}
	}

	worst := 0.0
	for i := range b.interior {
		worst = max(worst, math.Abs(x[i]-exact(i)))
	}
	worst, err := coll.AllreduceValue(ctx, c, worst, kernels.Max[float64]())
	squares, dotErr := dot(ctx, c, x, x)
	switch err := errors.Join(err, dotErr); {
	case err != nil:
		return err
	case !(worst < 1e-8):
		return fmt.Errorf("the solution is off by %g", worst)
	case c.Rank() == 0:
		fmt.Printf("%d by %d cells on %d ranks: %d iterations, |x|² = %x, error %.1e: verified\n", rows, columns, c.Size(), iterations, squares, worst)
	}
	return nil
}
