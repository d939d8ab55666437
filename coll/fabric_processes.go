package coll

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/allfold/allfold/coll/internal/boot"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/transport/shm"
	"github.com/allfold/allfold/coll/internal/transport/tcp"
	"github.com/allfold/allfold/coll/internal/transport/wire"
)

// processes is the fabric of Join.
type processes struct {
	job      *boot.Job
	engine   *progress.Engine
	network  *wire.Network
	segments segmentBudget

	mu   sync.Mutex
	open map[*progress.Context]bool // of each communicator
}

func newProcesses(job *boot.Job, engine *progress.Engine) *processes {
	var transports []wire.Transport
	if job.Local != nil {
		transports = append(transports, job.Local)
	}
	if job.Remote != nil {
		transports = append(transports, job.Remote)
	}
	p := &processes{job: job, engine: engine, open: map[*progress.Context]bool{}}
	p.segments.residency.Discard = shm.Discard
	if remote, ok := job.Remote.(*tcp.Transport); ok {
		remote.Fail = p.revokeAll
	}
	p.network = wire.NewNetwork(engine, len(job.Hosts), transports, func(rank int) wire.Transport {
		if job.Local.Reaches(rank) {
			return job.Local
		}
		return job.Remote
	})
	return p
}

// revokeAll blames this rank for a connection that it could not make, before the peer looks lost.
func (p *processes) revokeAll(cause error) {
	f := fault.At(p.job.Rank, "TCP", cause)
	p.mu.Lock()
	open := slices.Collect(maps.Keys(p.open))
	p.mu.Unlock()
	for _, c := range open {
		c.Refuse(f)
	}
}

func (*processes) equip(*world, *group) {}

func (p *processes) attach(ctx context.Context, c *Comm) {
	p.mu.Lock()
	p.open[c.context] = true
	p.mu.Unlock()
	c.mapSegments(ctx, p.job, &p.segments)
}

func (*processes) formGroups(ctx context.Context, c *Comm, purpose string, mine candidate, inter bool) (*formation, error) {
	all := make([]candidate, len(c.members))
	if err := c.allgatherCandidates(ctx, purpose, all, mine); err != nil || mine.Color == Undefined {
		return nil, err
	}
	return c.world.form(slices.DeleteFunc(all, func(a candidate) bool { return a.Color != mine.Color }), inter), nil
}

// allgatherCandidates goes up and down a tree, which takes 2p messages and no more than p connections.
// An intercommunicator has no root for both groups.
func (c *Comm) allgatherCandidates(ctx context.Context, purpose string, all []candidate, mine candidate) error {
	if c.remoteSize > 0 {
		return c.span(ctx, purpose, call.Allgather, Bruck, all, []candidate{mine})
	}
	if err := c.span(ctx, purpose, call.Gather, Binomial, all, []candidate{mine}); err != nil {
		return err
	}
	return c.span(ctx, purpose, call.Bcast, Binomial, all, all)
}

func (p *processes) release(c *Comm) error {
	err := c.unmapSegments(&p.segments)
	p.mu.Lock()
	delete(p.open, c.context)
	last := len(p.open) == 0
	p.mu.Unlock()
	if !last {
		return err
	}
	return errors.Join(err, c.world.tracing.close(), p.leave())
}

func (p *processes) leave() error {
	err := p.network.Close(p.job.PeerTimeout)
	p.engine.Lock()
	if f := p.engine.Detector().Delivery(); f != nil {
		err = errors.Join(errorOf(f), err)
	}
	if unsent := p.network.Unsent(); unsent != nil {
		err = errors.Join(errorOf(fault.At(p.job.Rank, "Close", unsent)), err)
	}
	p.engine.Unlock()
	if p.job.Finalize != nil {
		err = errors.Join(err, p.job.Finalize())
	}
	return err
}
