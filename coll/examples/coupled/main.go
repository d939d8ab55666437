// Command coupled runs an ocean and an atmosphere on two groups of ranks, which
// trade heat over an intercommunicator until they have one temperature.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/examples/internal/launch"
	"github.com/allfold/allfold/kernels"
)

const (
	ocean, atmosphere = 0, 1
	steps             = 400
)

func main() { launch.Main(rank) }

// start is the temperature of a rank's one cell.
func start(worldRank int) float64 { return 270 + float64(worldRank*worldRank%37) }

func rank(ctx context.Context, world *coll.Comm) error {
	if world.Size() < 2 {
		return errors.New("two groups need at least two ranks")
	}
	side := ocean
	if world.Rank()%3 == 1 {
		side = atmosphere
	}
	coupler, err := world.SplitInter(ctx, side, 0)
	if err != nil {
		return err
	}
	defer coupler.Close()

	temperature := start(world.Rank())
	for range steps {
		// Each group receives the sum over the other, and every pair of cells trades a little heat.
		others, err := coll.AllreduceValue(ctx, coupler, temperature, kernels.Sum[float64]())
		if err != nil {
			return err
		}
		temperature += (others - float64(coupler.RemoteSize())*temperature) / float64(2*world.Size())
	}

	mean := 0.0 // heat is conserved
	for r := range world.Size() {
		mean += start(r) / float64(world.Size())
	}
	if !(math.Abs(temperature-mean) < 1e-9) {
		return fmt.Errorf("ended at %v K, want %v K", temperature, mean)
	}
	if world.Rank() == 0 {
		fmt.Printf("%d ocean and %d atmosphere ranks settle at %.3f K: verified\n", coupler.Size(), coupler.RemoteSize(), temperature)
	}
	return nil
}
