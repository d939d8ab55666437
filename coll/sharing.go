package coll

import (
	"sync"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/executor"
	"github.com/allfold/allfold/coll/internal/node"
	"github.com/allfold/allfold/coll/internal/sched"
)

// A communicator on one node has a segment for all its members, for device collectives.
// The ranks of a group that share a node have one for the phases of the other algorithms.
// For an intracommunicator on one node these are one segment.

// A placement says which members of a communicator share a node. It never changes.
type placement struct {
	nodes *sched.Nodes   // of all members
	sides []*sched.Nodes // of each group
	// upperMembers is side 1's Ranks, as members.
	upperMembers [][]int
}

// memories are where the members of a group find their segments.
type memories struct {
	// Of goroutines:
	segment      *node.Segment
	memory       *heapMemory        // behind it
	nodeSegments [2][]*node.Segment // by side and node

	// Of a process, while it makes the communicator:
	reservation *reservation
}

func newPlacement(labels []int, boundary int) placement {
	p := placement{nodes: sched.NewNodes(labels)}
	p.sides = []*sched.Nodes{p.nodes}
	if boundary > 0 {
		p.sides = []*sched.Nodes{sched.NewNodes(labels[:boundary]), sched.NewNodes(labels[boundary:])}
		for _, ranks := range p.sides[1].Ranks {
			members := make([]int, len(ranks))
			for i, rank := range ranks {
				members[i] = boundary + rank
			}
			p.upperMembers = append(p.upperMembers, members)
		}
	}
	return p
}

func (p *placement) onOneNode() bool { return len(p.nodes.Leaders) == 1 }

// hasSharedNodes reports whether some ranks of a group need a segment for their phases alone.
func (p *placement) hasSharedNodes() bool {
	if len(p.sides) == 1 {
		return p.nodes.Most > 1 && !p.onOneNode()
	}
	return p.sides[0].Most > 1 || p.sides[1].Most > 1
}

// runners execute a communicator's collectives.
type runners struct {
	node     *node.Comm // nil unless all members share memory
	executor *executor.Executor
	mapped   []*mappedSegment // of a process
}

func (c *Comm) initRunners() { c.executor = executor.New(&c.context.Batch, c.world.segmentBytes) }

// setNode gives c its device collectives.
func (c *Comm) setNode(n *node.Comm) {
	c.node = n
	if c.remoteSize == 0 {
		c.executor.Node = n
	}
}

// neighbours returns the members of this rank's group that are on its node, and its place among them.
func (c *Comm) neighbours() (members []int, local int) {
	nodes := c.sides[c.side()]
	members = nodes.Ranks[nodes.Of[c.rank]]
	if c.firstLocal > 0 {
		members = c.upperMembers[nodes.Of[c.rank]]
	}
	return members, nodes.Local[c.rank]
}

// allocateSegments is called once for a communicator of goroutines, and then attachSegments by each.
func (g *group) allocateSegments(cpus int, oversubscribed bool) {
	if g.onOneNode() {
		shape := node.GoroutineShape(len(g.members), cpus, oversubscribed)
		g.memory = newHeapMemory(shape.Bytes(), len(g.members))
		g.segment = node.NewSegment(g.memory.bytes, shape)
	}
	for side := 0; side < len(g.sides) && g.hasSharedNodes(); side++ {
		g.nodeSegments[side] = make([]*node.Segment, len(g.sides[side].Ranks))
		for i, ranks := range g.sides[side].Ranks {
			if len(ranks) > 1 {
				g.nodeSegments[side][i] = newHeapSegment(len(ranks), cpus, oversubscribed)
			}
		}
	}
}

func newHeapSegment(members, cpus int, oversubscribed bool) *node.Segment {
	shape := node.GoroutineShape(members, cpus, oversubscribed)
	return node.NewSegment(buffer.Allocate(shape.Bytes()), shape)
}

// heapMemory backs a segment of goroutines. It is half of what a communicator allocates, and so is recycled.
type heapMemory struct {
	bytes []byte
	users atomic.Int32 // members that have not closed the communicator
}

var idleHeapMemory sync.Pool

// newHeapMemory returns zeroed memory.
func newHeapMemory(bytes, users int) *heapMemory {
	m, _ := idleHeapMemory.Get().(*heapMemory)
	if m != nil && len(m.bytes) == bytes {
		clear(m.bytes)
	} else {
		m = &heapMemory{bytes: buffer.Allocate(bytes)}
	}
	m.users.Store(int32(users))
	return m
}

// release is called by each member, once its calls have ended. m may be nil.
func (m *heapMemory) release() {
	if m != nil && m.users.Add(-1) == 0 {
		idleHeapMemory.Put(m)
	}
}

func (c *Comm) attachSegments() {
	if c.segment != nil {
		c.setNode(c.segment.Attach(c.member(), nil, c.context, nil))
	}
	if members, local := c.neighbours(); len(members) > 1 && c.hasSharedNodes() {
		side := c.side()
		c.executor.Node = c.nodeSegments[side][c.sides[side].Of[c.rank]].Attach(local, members, c.context, nil)
	}
}
