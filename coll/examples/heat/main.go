// Command heat diffuses heat through a periodic cube. Each rank has a block, and
// updates the core of that while its halo is on the way.
//
// It starts from a wave that every step shrinks by a known factor, which checks each cell.
package main

import (
	"context"
	"fmt"
	"math"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/examples/internal/launch"
	"github.com/allfold/allfold/kernels"
)

const (
	side, steps = 47, 100
	diffusion   = 1.0 / 8
)

func main() { launch.Main(rank) }

// A block is this rank's cells, inside one layer of ghosts.
type block struct {
	first, sizes [3]int
}

// cells visits the core, whose stencils reach no ghost, or else the shell round it. at is the place in the cube.
func (b block) cells(core bool, visit func(i int, at [3]int)) {
	inside := func(at, axis int) bool { return at > 1 && at < b.sizes[axis]-2 }
	for x := 1; x < b.sizes[0]-1; x++ {
		for y := 1; y < b.sizes[1]-1; y++ {
			for z := 1; z < b.sizes[2]-1; z++ {
				if core == (inside(x, 0) && inside(y, 1) && inside(z, 2)) {
					visit((x*b.sizes[1]+y)*b.sizes[2]+z, [3]int{b.first[0] + x, b.first[1] + y, b.first[2] + z})
				}
			}
		}
	}
}

func (b block) diffuse(next, u []float64, core bool) {
	row, plane := b.sizes[2], b.sizes[1]*b.sizes[2]
	b.cells(core, func(i int, _ [3]int) {
		next[i] = u[i] + diffusion*(u[i-1]+u[i+1]+u[i-row]+u[i+row]+u[i-plane]+u[i+plane]-6*u[i])
	})
}

func wave(at [3]int) float64 { return math.Sin(2 * math.Pi * float64(at[0]+at[1]-at[2]) / side) }

func rank(ctx context.Context, c *coll.Comm) error {
	grid, err := coll.NewGrid(c.Size(), []int{0, 0, 0}, []bool{true, true, true})
	if err != nil {
		return err
	}
	var b block
	for axis, at := range grid.Coords(c.Rank()) {
		ranks := grid.Dims()[axis]
		b.first[axis] = side * at / ranks
		b.sizes[axis] = side*(at+1)/ranks - b.first[axis] + 2
	}
	var u [2][]float64
	var halos [2]*coll.Plan
	for i := range u {
		u[i] = make([]float64, b.sizes[0]*b.sizes[1]*b.sizes[2])
		halos[i] = coll.PlanHalo(c, grid, u[i], b.sizes[:], 1)
	}
	everywhere := func(visit func(i int, at [3]int)) {
		b.cells(true, visit)
		b.cells(false, visit)
	}
	everywhere(func(i int, at [3]int) { u[0][i] = wave(at) })

	for step := range steps {
		now, next := u[step%2], u[1-step%2]
		halo := halos[step%2].Start(ctx)
		b.diffuse(next, now, true)
		if err := halo.Wait(); err != nil {
			return err
		}
		b.diffuse(next, now, false)
	}

	decay := math.Pow(1-6*diffusion*(1-math.Cos(2*math.Pi/side)), steps)
	worst := 0.0
	everywhere(func(i int, at [3]int) { worst = max(worst, math.Abs(u[steps%2][i]-decay*wave(at))) })
	worst, err = coll.AllreduceValue(ctx, c, worst, kernels.Max[float64]())
	if err != nil {
		return err
	}
	if !(worst < 1e-12) {
		return fmt.Errorf("a cell is off by %g", worst)
	}
	if c.Rank() == 0 {
		fmt.Printf("%d steps on %d³ cells, in %v blocks: verified\n", steps, side, grid.Dims())
	}
	return nil
}
