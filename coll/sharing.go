package coll

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/boot"
	"github.com/allfold/allfold/coll/internal/executor"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/node"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/coll/internal/transport/shm"
	"github.com/allfold/allfold/kernels"
)

// mostNodeSegments bounds a process's shared memory. Further communicators use messages.
const mostNodeSegments = 8

type segmentBudget struct{ atomic.Int32 }

// A placement says which members of a group share a node.
type placement struct {
	nodes   *sched.Nodes
	segment *node.Segment
}

func newPlacement(labels []int, _ int) placement { return placement{nodes: sched.NewNodes(labels)} }

// runners are what runs a communicator's collectives.
type runners struct {
	node     *node.Comm   // nil unless the ranks share memory
	mapping  *shm.Segment // behind the node segment of processes
	executor *executor.Executor
}

func (c *Comm) initRunners() { c.executor = executor.New(&c.context.Batch, c.world.segmentBytes) }

func (g *group) onOneNode() bool { return g.boundary == 0 && len(g.nodes.Leaders) == 1 }

// allocateSegments is called once for a group of goroutines, and then attachSegments by each.
func (g *group) allocateSegments(oversubscribed bool) {
	if g.onOneNode() {
		g.segment = node.NewSegment(len(g.members), oversubscribed)
	}
}

func (c *Comm) attachSegments() {
	if c.segment != nil {
		c.node = c.segment.Attach(c.rank, c.context)
	}
}

// mapSegments gives c a node segment if every member can map one. If a member is lost
// meanwhile, c is broken, and its first call says so.
func (c *Comm) mapSegments(ctx context.Context, job *boot.Job, budget *segmentBudget) {
	if len(c.members) == 1 {
		c.node = node.NewSegment(1, false).Attach(0, c.context)
		return
	}
	if !c.onOneNode() || slices.ContainsFunc(c.members, func(m failure.Address) bool { return !job.SharesMemory(m.Rank) }) {
		return
	}
	affordable, bytes := budget.Add(1) <= mostNodeSegments, node.SharedBytes(c.size)
	handle := make([]shm.Handle, 1)
	if affordable && c.rank == 0 {
		if c.mapping, _ = shm.Create(bytes); c.mapping != nil {
			handle[0] = c.mapping.Handle
		}
	}
	setup := serving("setting up a communicator")
	if Bcast(ctx, c, handle, 0, setup) == nil && affordable && c.rank > 0 {
		c.mapping, _ = shm.Open(handle[0], bytes)
	}
	if all, _ := AllreduceValue(ctx, c, c.mapping != nil, kernels.And[bool](), setup); !all {
		c.mapping.Close()
		c.mapping = nil
		budget.Add(-1)
		return
	}
	segment := node.NewSharedSegment(c.mapping.Memory, c.size, c.world.engine.Oversubscribed)
	c.node = segment.Attach(c.rank, c.context)
}

func (c *Comm) unmapSegments(budget *segmentBudget) error {
	if c.mapping != nil {
		budget.Add(-1)
	}
	return c.mapping.Close()
}
