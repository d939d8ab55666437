//go:build linux && amd64

package main

// Every use of package node is in this file.

import (
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/force"
	"github.com/allfold/allfold/coll/internal/node"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// ringBytes is the size of a process's ring: the least that any has. With it calls take the most steps, and the counts depend on no CPU.
const ringBytes = 4 * threshold.LeastStep

// A member is one rank's end of a segment, and the job that it repeats.
type member struct {
	comm    *node.Comm
	context progress.Context
	job     *call.Job
	plan    node.Plan
}

// shapeOf gives every rank a CPU of its own.
func shapeOf(c Case) node.Shape {
	if c.Sharing == sched.Segment {
		return node.ProcessShape(c.Ranks, ringBytes, true, false)
	}
	return node.GoroutineShape(c.Ranks, c.Ranks, false)
}

// segmentBytes returns how much memory attach needs.
func segmentBytes(c Case) int { return shapeOf(c).Bytes() }

// attach returns a member for each job.
func attach(c Case, memory []byte, jobs []call.Job, algorithm sched.NodeAlgorithm) []member {
	force.SingleCopy.Set(true) // goroutines would choose that by timing
	segment := node.NewSegment(memory, shapeOf(c))
	members := make([]member, c.Ranks)
	for rank := range members {
		m := &members[rank]
		m.comm = segment.Attach(rank, nil, &m.context, nil)
		m.job = &jobs[rank]
		m.plan = m.comm.Plan(m.job, algorithm)
	}
	return members
}

// advance returns a progress.Pause until the call has ended. It never spins.
func (m *member) advance() error { return m.comm.Advance(m.job, &m.plan, progress.Try) }

// ready reports whether what a member has paused on with progress.OnFlag has come.
func (m *member) ready() bool { return m.context.Flag.Ready() }

// meetings returns how many meetings the member has held so far.
func (m *member) meetings() int { return int(m.comm.Meetings()) }
