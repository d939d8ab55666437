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
	"github.com/allfold/allfold/coll/internal/force"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/trace"
	"github.com/allfold/allfold/coll/internal/transport/inproc"
)

// Run calls rank on n goroutines, each with its own end of one communicator, and
// waits for them all. n is at most 2^20. Run returns the first error that a
// rank returned, as an [*Error]. That also has every rank that panicked or called
// [runtime.Goexit], before or after, with the stacks of the first few.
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
		engines[r] = progress.NewEngine(progress.Config{
			Rank:           r,
			Traits:         progress.GoroutineTraits,
			Oversubscribed: force.Oversubscribed.Or(n > cpus),
			RanksPerCPU:    n / cpus,
			Goroutines:     n,
			Export:         errorOf,
		})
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
	var failures rankFailures
	for r, c := range comms {
		running.Go(func() {
			runRank(ctx, c, rank, func(err error, returned bool) {
				if err != nil {
					failures.add(r, err, returned)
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
	return cmp.Or(failures.err(), tracing.close())
}

// runRank reports how rank ended, whether it returned, panicked or exited its goroutine.
func runRank(ctx context.Context, c *Comm, rank func(context.Context, *Comm) error, report func(err error, returned bool)) {
	var err error
	returned := false
	defer func() {
		if !returned {
			err = fault.Interruption(recover())
		}
		report(err, returned)
	}()
	err = rank(ctx, c)
	returned = true
}

// mostInterruptions bounds the stacks in Run's error: a million ranks may have the same bug.
const mostInterruptions = 8

// rankFailures collects Run's error. Errors that ranks return after the first are left out, since they mostly follow from it.
type rankFailures struct {
	mu      sync.Mutex
	errs    []error // the first failure, and then interruptions
	ranks   []int   // at fault in those
	omitted []int   // ranks whose interruption is not in errs
}

func (f *rankFailures) add(rank int, err error, returned bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch inner, hasRanks := errors.AsType[*Error](err); {
	case returned && len(f.errs) > 0:
	case returned && hasRanks:
		f.errs = append(f.errs, err)
		f.ranks = append(f.ranks, inner.Ranks...)
	case len(f.errs) < mostInterruptions:
		f.errs = append(f.errs, &Error{Ranks: []int{rank}, err: fmt.Errorf("rank %d: %w", rank, err)})
		f.ranks = append(f.ranks, rank)
	default:
		f.omitted = append(f.omitted, rank)
	}
}

// err is for when all ranks have ended.
func (f *rankFailures) err() error {
	switch len(f.errs) {
	case 0:
		return nil
	case 1:
		return f.errs[0]
	}
	errs := f.errs
	if len(f.omitted) > 0 {
		slices.Sort(f.omitted)
		errs = append(errs, fmt.Errorf("%s did not return either", fault.List(f.omitted)))
	}
	ranks := slices.Concat(f.ranks, f.omitted)
	slices.Sort(ranks)
	return &Error{Ranks: slices.Compact(ranks), err: errors.Join(errs...)}
}
