package coll

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/allfold/allfold/coll/internal/boot"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/trace"
	"github.com/allfold/allfold/coll/internal/transport/inproc"
	"github.com/allfold/allfold/internal/force"
)

// Run calls rank on n goroutines, each with its own end of one communicator, and
// waits for them all. n is at most 2^20. Run returns the first error that a
// rank returned, or its panic, as an [*Error].
//
// When a rank's function ends its communicators are closed, and ranks that
// still wait for it get [ErrPeerLost].
func Run(ctx context.Context, n int, rank func(context.Context, *Comm) error, opts ...WorldOption) error {
	switch {
	case ctx == nil:
		return errNilContext
	case n < 1 || n > boot.MaxRanks:
		return fault.BadArgument("n is %d; want 1 to %d ranks", n, boot.MaxRanks)
	case rank == nil:
		return fault.BadArgument("the rank function is nil")
	}
	cfg, settings, err := configure(opts)
	if err != nil {
		return err
	}
	if err := checkNodes(cfg.Nodes, n); err != nil {
		return err
	}
	tracing, err := settings.startTracing("ranks")
	if err != nil {
		return err
	}
	origin := trace.Origin(time.Now())
	engines, cpus := make([]*progress.Engine, n), min(runtime.GOMAXPROCS(0), runtime.NumCPU())
	for r := range engines {
		engines[r] = progress.NewEngine(progress.Config{Rank: r, Oversubscribed: force.Oversubscribed.Or(n > cpus), RanksPerCPU: n / cpus, Export: errorOf})
	}
	inproc.Connect(engines)
	var everyone *group
	comms := make([]*Comm, n)
	for r, engine := range engines {
		w := &world{settings: settings, size: n, nodes: cfg.Nodes, engine: engine, fabric: goroutines{}}
		if r == 0 {
			everyone = w.newGroup(worldMembers(n), 0)
		}
		comms[r] = w.open(ctx, engine.NewContext(), everyone)
		w.observe(cfg, tracing.track(r, origin))
	}

	var running sync.WaitGroup
	var once sync.Once
	var first error
	for r, c := range comms {
		running.Go(func() {
			runRank(ctx, c, rank, func(err error) {
				if err != nil {
					once.Do(func() { first = rankError(r, err) })
				}
				c.world.engine.Leave(err != nil)
			})
		})
	}
	running.Wait()
	// An engine may kick one that has stopped, until it stops itself.
	for _, engine := range slices.Concat(engines, engines) {
		engine.Stop()
	}
	return cmp.Or(first, tracing.close())
}

// runRank reports how rank ended, whether it returned, panicked or exited its goroutine.
func runRank(ctx context.Context, c *Comm, rank func(context.Context, *Comm) error, report func(error)) {
	var err error
	returned := false
	defer func() {
		if !returned {
			err = fault.Interruption(recover())
		}
		report(err)
	}()
	err = rank(ctx, c)
	returned = true
}

func rankError(rank int, err error) error {
	if _, ok := errors.AsType[*Error](err); ok {
		return err
	}
	return &Error{Ranks: []int{rank}, err: fmt.Errorf("rank %d: %w", rank, err)}
}
