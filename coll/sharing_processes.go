package coll

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/boot"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/node"
	"github.com/allfold/allfold/coll/internal/transport/shm"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

const (
	// A process's first deepSegments have cells for senders to run ahead in.
	deepSegments = 64
	// Its first keptSegments, if they join two processes, keep their rings in memory.
	keptSegments = 4
	// maxSegments stays well within the kernel's limit on mappings. Further communicators use messages.
	maxSegments = 1 << 14
	// maxMapped bytes leave a 32-bit process most of its addresses.
	maxMapped = math.MaxInt / 4
)

// segmentLimit is lower where segments are reserved whole, or their idle rings would leave the program no memory.
func segmentLimit() int64 {
	if shm.Sparse() {
		return maxSegments
	}
	return node.MostResident / 2
}

// A segmentBudget bounds the shared memory of a process's collectives.
type segmentBudget struct {
	segments, mapped atomic.Int64
	residency        node.Residency
	spares           spares // not counted in segments or mapped, or they could leave a new communicator without a segment
}

// reserveSpares returns nil near the limits, so that a communicator never gets a spare where it could not get a new segment.
func (b *segmentBudget) reserveSpares(mine *bid) *reservation {
	if b.segments.Load() > segmentLimit()/2 || b.mapped.Load() > maxMapped/2 {
		return nil
	}
	return b.spares.reserve(mine)
}

// mapSegments gives c the segments that all their members can map. If a member is lost
// meanwhile, c is broken, and its first call says so.
func (c *Comm) mapSegments(ctx context.Context, job *boot.Job, budget *segmentBudget) {
	apart := func(member int) bool { return !job.SharesMemory(c.members[member].Rank) }
	switch all := c.nodes.Ranks[0]; {
	case len(c.members) == 1:
		c.setNode(newHeapSegment(1, 1, false).Attach(0, nil, c.context, nil))
	case c.onOneNode() && !slices.ContainsFunc(all, apart):
		c.setNode(c.mapSegment(ctx, all, job.RingBytes, budget))
	}
	if c.hasSharedNodes() {
		members, _ := c.neighbours()
		if slices.ContainsFunc(members, apart) {
			members = []int{c.member()} // it still makes the set-up calls, to keep its sequence numbers in step
		}
		c.executor.Node = c.mapSegment(ctx, members, job.RingBytes, budget)
	}
}

// mapSegment gives members a spare that all of them have, or else a new segment. It returns nil if one cannot map that.
func (c *Comm) mapSegment(ctx context.Context, members []int, ringBytes int, budget *segmentBudget) *node.Comm {
	ranks := make([]int, len(members))
	for i, member := range members {
		ranks[i] = c.members[member].Rank
	}
	s := c.reservation.take(ranks)
	if s != nil {
		budget.charge(len(s.mapping.Memory))
		s.node.Rebind(members, c.context)
		c.skipSetUp()
	} else {
		s = c.createSegment(ctx, members, ringBytes, budget)
		if s == nil {
			return nil
		}
		s.ranks = ranks
	}
	c.mapped = append(c.mapped, s)
	return s.node
}

// skipSetUp uses up the sequence numbers of createSegment's two calls, which the members on other nodes may be making.
func (c *Comm) skipSetUp() {
	for range 2 {
		c.context.Skip(c.context.Enter())
		c.context.Exit()
	}
}

// createSegment has the first of some members create a segment, and the others open it. It returns nil unless all could.
func (c *Comm) createSegment(ctx context.Context, members []int, ringBytes int, budget *segmentBudget) *mappedSegment {
	shape := func(deep bool) node.Shape {
		return node.ProcessShape(len(members), ringBytes, deep, c.world.engine.Oversubscribed)
	}
	local := slices.Index(members, c.member())
	bytes := shape(true).Bytes()
	count, total := budget.charge(bytes)
	affordable := len(members) > 1 && count <= segmentLimit() && total <= maxMapped
	var mapping *shm.Segment
	var h shm.Handle
	if affordable && local == 0 {
		mapping, _ = shm.Create(bytes)
		if mapping != nil {
			h = mapping.Handle
		}
	}
	words := []uint64{uint64(h.PID), uint64(h.FD), h.Nonce[0], h.Nonce[1]}
	hasHandle := c.setUp(ctx, members, words, kernels.Or[uint64]()) == nil
	if hasHandle && affordable && local > 0 {
		mapping, _ = shm.Open(shm.Handle{PID: int64(words[0]), FD: int64(words[1]), Nonce: [2]uint64(words[2:])}, bytes)
	}
	const mapped, deep, kept = 1, 2, 4
	all := []uint64{0}
	if mapping != nil {
		all[0] |= mapped
	}
	if count <= deepSegments {
		all[0] |= deep
	}
	if count <= keptSegments {
		all[0] |= kept
	}
	if c.setUp(ctx, members, all, kernels.And[uint64]()) != nil || all[0]&mapped == 0 {
		mapping.Close()
		budget.refund(bytes)
		return nil
	}
	mapping.CloseFile()
	agreed := shape(all[0]&deep != 0)
	if all[0]&kept != 0 {
		agreed.Keep()
	}
	segment := node.NewSegment(mapping.Memory, agreed)
	return &mappedSegment{mapping: mapping, node: segment.Attach(local, members, c.context, &budget.residency), id: words[2]}
}

// setUp is an Allreduce in place, within some members. It goes up and down a tree, which wakes each of them twice.
func (c *Comm) setUp(ctx context.Context, members []int, words []uint64, op kernels.Op[uint64]) error {
	t := viewTask(call.Allreduce, dtype.Slice(words), dtype.Slice(words), op, 0, []Option{serving("setting up a communicator"), WithAlgorithm(Hierarchical)})
	t.spanning = true
	t.within = members
	return c.plan(t).Run(ctx)
}

func (b *segmentBudget) charge(bytes int) (segments, mapped int64) {
	return b.segments.Add(1), b.mapped.Add(int64(bytes))
}

func (b *segmentBudget) refund(bytes int) {
	b.segments.Add(-1)
	b.mapped.Add(-int64(bytes))
}

// releaseSegments keeps c's segments as spares, unless something has failed, or they are reserved whole.
func (c *Comm) releaseSegments(budget *segmentBudget) (err error) {
	for _, s := range c.mapped {
		budget.refund(len(s.mapping.Memory))
		if c.context.Failure() == nil && s.node.Idle() && shm.Sparse() {
			err = errors.Join(err, budget.spares.retire(s))
		} else {
			err = errors.Join(err, s.unmap())
		}
	}
	return err
}
