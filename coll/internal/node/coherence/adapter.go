//go:build linux && amd64

package main

// Every use of package node is in this file.

import (
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/node"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/internal/force"
)

// ringBytes is the size of a process's ring.
var ringBytes = cache.RingBytes

// A member is one rank's end of a segment, and the job that it repeats.
type member struct {
	comm      *node.Comm
	context   progress.Context
	job       *call.Job
	algorithm sched.NodeAlgorithm
	short     node.ShortCall
}

// segmentBytes returns how much memory attach needs.
func segmentBytes(c Case) int { return node.SharedBytes(c.Ranks, ringBytes) }

// attach returns a member for each job. Every rank has a CPU of its own.
func attach(c Case, memory []byte, jobs []call.Job, algorithm sched.NodeAlgorithm) []member {
	// Package node would choose these by timing. The plugin cannot see the kernel's copies between processes.
	force.SingleCopy.Set(c.Sharing == sched.AddressSpace)
	force.StreamedRings.Set(false)

	// A segment for goroutines allocates its own memory, so their cells and flags go uncounted.
	segment := node.NewSegment(c.Ranks, false)
	if c.Sharing == sched.Segment {
		segment = node.NewSharedSegment(memory, c.Ranks, ringBytes, node.Kept, false)
	}
	members := make([]member, c.Ranks)
	for rank := range members {
		m := &members[rank]
		m.comm = segment.Attach(rank, nil, &m.context, nil)
		m.job, m.algorithm = &jobs[rank], algorithm
		if algorithm == sched.Short {
			m.short = m.comm.DescribeShort(m.job)
		}
	}
	return members
}

// advance returns a progress.Pause until the call has ended. It never spins.
func (m *member) advance() error {
	if m.algorithm != sched.Short {
		return m.comm.Advance(m.job, m.algorithm, progress.Try)
	}
	if err := m.comm.PostShort(m.job, &m.short, progress.Try); err != nil {
		return err
	}
	return m.comm.CollectShort(m.job, &m.short)
}

// ready reports whether what a member has paused on with progress.OnFlag has come.
func (m *member) ready() bool { return m.context.Flag.Ready() }

// meetings returns how many meetings the member has held so far: one in each call.
func (m *member) meetings() int { return int(m.job.Seq) }
