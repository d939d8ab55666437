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

func (*processes) sharesAddressSpace() bool { return false }

func (*processes) equip(*world, *group) {}

func (p *processes) attach(ctx context.Context, c *Comm) {
	p.mu.Lock()
	p.open[c.context] = true
	p.mu.Unlock()
	c.mapSegments(ctx, p.job, &p.segments)
}

func (p *processes) formGroups(ctx context.Context, c *Comm, purpose string, mine candidate, inter bool) (f *formation, _ error) {
	round := c.takeRound(purpose)
	if round.plans == nil {
		c.planBids(round)
	}
	round.mine[0] = bid{candidate: mine}
	reservation := p.segments.reserveSpares(&round.mine[0])
	defer func() {
		if f == nil {
			reservation.end()
		}
	}()
	if err := round.run(ctx); err != nil {
		return nil, err
	}
	reservation.agree(round.all)
	f = c.formColor(round.all, mine.Color, inter)
	if c.node != nil { // without shared memory the messages cost more than planning, so the many bids are not worth keeping
		c.lastRound.Store(round)
	}
	if f == nil {
		return nil, nil
	}
	f.whole.reservation = reservation
	if inter {
		f.sides[mine.Side].reservation = reservation
	}
	return f, nil
}

// formColor returns the formation of the bids with a color, or nil.
func (c *Comm) formColor(bids []bid, color int64, inter bool) *formation {
	if color == Undefined {
		return nil
	}
	var part []candidate
	for i := range bids {
		if bids[i].Color == color {
			part = append(part, bids[i].candidate)
		}
	}
	return c.form(part, inter)
}

// planBids plans an Allgather. Without shared memory it goes up and down a tree, which takes 2p
// messages and no more than p connections. An intercommunicator has no root for both groups.
func (c *Comm) planBids(r *round) {
	r.mine, r.all = make([]bid, 1), make([]bid, len(c.members))
	switch {
	case c.node != nil && !c.world.noDevice[call.Allgather]:
		r.plans = []*Plan{c.span(r.purpose, call.Allgather, Auto, r.all, r.mine)}
	case c.remoteSize > 0:
		r.plans = []*Plan{c.span(r.purpose, call.Allgather, Bruck, r.all, r.mine)}
	default:
		r.plans = []*Plan{
			c.span(r.purpose, call.Gather, Binomial, r.all, r.mine),
			c.span(r.purpose, call.Bcast, Binomial, r.all, r.all),
		}
	}
}

func (p *processes) release(c *Comm) error {
	err := c.releaseSegments(&p.segments)
	p.mu.Lock()
	delete(p.open, c.context)
	last := len(p.open) == 0
	p.mu.Unlock()
	if !last {
		return err
	}
	return errors.Join(err, p.segments.spares.close(), c.world.tracing.close(), p.leave())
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
