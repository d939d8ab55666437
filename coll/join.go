package coll

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/allfold/allfold/coll/internal/boot"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/config"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/transport/tcp"
	"github.com/allfold/allfold/coll/internal/transport/wire"
)

// WithTLS encrypts the TCP connections of [Join]. Every rank is both a client and a
// server. Without a ServerName, certificates must be valid for the ranks' addresses.
func WithTLS(c *tls.Config) WorldOption { return func(cfg *config.Config) { cfg.TLS = c } }

// WithRendezvous makes [Join] take this process as one rank of a job of size ranks, whatever
// a launcher's variables say. Rank 0 listens at addr, a HOST:PORT, and token is a secret that all ranks
// share. A world of one needs neither. Other settings, such as timeouts, still come from the environment.
//
// Unlike other options, it differs between ranks. [Run] ignores it, and so does a Join through MPI.
func WithRendezvous(rank, size int, addr, token string) WorldOption {
	return func(cfg *config.Config) {
		cfg.Rendezvous = &boot.Rendezvous{Rank: rank, Size: size, Address: addr, Token: token}
	}
}

// Join makes this process one rank of the job that launched it, or a world of one
// if nothing did. It waits for all the ranks. ctx governs only that wait.
//
// Launchers are allfoldrun, MPICH's mpiexec, srun --mpi=pmi2, torchrun with
// ALLFOLD_TOKEN, and any other that sets ALLFOLD_RANK, ALLFOLD_SIZE, ALLFOLD_ADDR
// and ALLFOLD_TOKEN. Ranks on one Linux host share memory, and others use TCP.
// Under a launcher, Join sets ALLFOLD_JOINED in this process's environment, so
// that a child process gets an error instead of taking this rank's place.
//
// Close every communicator before the process exits. The last Close delivers
// what was sent, and leaves the job. The ranks may then Join again.
func Join(ctx context.Context, opts ...WorldOption) (*Comm, error) {
	if ctx == nil {
		return nil, errNilContext
	}
	cfg, settings, err := configure(opts)
	if err != nil {
		return nil, err
	}
	if settings.debug {
		for _, name := range boot.UnknownVariables(cfg.Environ) {
			slog.Warn("allfold: ignoring an unknown variable", "name", name)
		}
	}
	job, err := meet(ctx, cfg, fmt.Sprint(settings.changed, " and WithNodes ", cfg.Nodes))
	if err != nil {
		return nil, err
	}
	engine := progress.NewEngine(progress.Config{Rank: job.Rank, Process: true, Oversubscribed: job.Oversubscribed, RanksPerCPU: job.RanksPerCPU, CPUs: job.Local.CPUs(), Export: errorOf})
	pc := engine.NewContext()
	p := newProcesses(job, engine)
	engine.Begin()
	w := &world{settings: settings, size: len(job.Hosts), nodes: job.Hosts, engine: engine, fabric: p}
	if err := checkNodes(cfg.Nodes, len(job.Hosts)); err != nil {
		return nil, errors.Join(err, p.leave())
	}
	if cfg.Nodes != nil {
		w.nodes = cfg.Nodes
	}
	return w.open(ctx, pc, w.newGroup(worldMembers(len(job.Hosts)), 0)).observeProcess(ctx, cfg, job.Hosts)
}

func meet(ctx context.Context, cfg *config.Config, settings string) (*boot.Job, error) {
	if cfg.Meet != nil {
		return cfg.Meet(settings)
	}
	launch, err := boot.ReadLaunch(cfg.Environ, cfg.Rendezvous)
	if err != nil {
		return nil, err
	}
	job, err := launch.Join(ctx, cfg.TLS, settings)
	if err != nil {
		return nil, errorOf(fault.At(launch.Rank, "Join", err))
	}
	return job, nil
}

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

func (*processes) muster(ctx context.Context, c *Comm, purpose string, mine candidate, inter bool) (*formation, error) {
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
	p.engine.Unlock()
	if p.job.Finalize != nil {
		err = errors.Join(err, p.job.Finalize())
	}
	return err
}
