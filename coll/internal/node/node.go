package node

import (
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
)

// A Comm is one member's handle on its communicator's segment. It runs one job at a time.
type Comm struct {
	sync      Sync
	ring      Ring      // of a process
	exposures Exposures // of a goroutine
	folder    folder

	running bool
	ahead   bool // the running job does not wait for the others

	short    short
	pipeline pipeline
	_        [apart]byte // the handles of goroutines are allocated one after another
}

// Attach returns a member's handle on s. numbers has each member's number in the context, or is nil if
// that is the same. Without a Residency a process's ring is never freed.
func (s *Segment) Attach(member int, numbers []int, context *progress.Context, residency *Residency) *Comm {
	c := new(Comm)
	c.sync.waiter = waiter{Segment: s, me: member, numbers: numbers, context: context}
	c.ring.init(&c.sync, residency)
	c.exposures.waiter = &c.sync.waiter
	c.short.Comm, c.pipeline.Comm = c, c
	return c
}

// Detach comes before the segment is unmapped. c may be nil.
func (c *Comm) Detach() {
	if c != nil {
		c.ring.leaveResidency()
	}
}

// Sharing returns what the members share. c may be nil.
func (c *Comm) Sharing() sched.Sharing {
	switch {
	case c == nil:
		return sched.Nothing
	case c.sync.staged():
		return sched.Segment
	case c.sync.oversubscribed:
		return sched.Threads
	}
	return sched.AddressSpace
}

// Meetings returns how many meetings this member has arrived at.
func (c *Comm) Meetings() uint64 { return c.sync.meeting }

// A Plan is what a checked job means for one member. It holds for as long as the job's signature and buffers stay the same.
type Plan struct {
	algorithm sched.NodeAlgorithm
	// A process that only sends need not wait, if it repeats its last call. Should another member
	// have changed its call meanwhile, that one waits, and sees the difference.
	mayRunAhead bool
	short       shortPlan
}

// Phase is the plan for the phases of a schedule. It must not be changed.
var Phase = &Plan{algorithm: sched.Blocks}

// Plan prepares for a job that sched has given an algorithm.
func (c *Comm) Plan(job *call.Job, algorithm sched.NodeAlgorithm) Plan {
	s, isRoot := &c.sync, c.sync.me == job.Root
	// The number of steps depends on all senders' lengths, which for an uneven job only a meeting reveals.
	knowsSteps := !job.Uneven() || s.members == 2
	onlySends := job.Collective.FromRoot() && isRoot || job.Collective.ToRoot() && !isRoot && knowsSteps
	p := Plan{algorithm: algorithm}
	p.mayRunAhead = onlySends && s.staged() && s.flat() && algorithm != sched.Shares
	switch algorithm {
	case sched.Short:
		p.short = c.short.plan(job)
	case sched.ShortOrBlocks:
		p.short = c.short.planUneven(job)
	}
	return p
}

// Advance begins a job, or goes on with it. Every member must run it here too.
// It returns a progress.Pause until the job has ended. Abort follows any other error.
func (c *Comm) Advance(job *call.Job, p *Plan, effort progress.Effort) (err error) {
	c.sync.setEffort(effort)
	if !c.running {
		c.ahead = p.mayRunAhead && job.Hash() == c.sync.hash+1
	}
	switch p.algorithm {
	case sched.Short:
		err = c.short.advance(job, &p.short, effort)
	case sched.ShortOrBlocks:
		err = c.shortOrBlocks(job, p, effort)
	default:
		err = c.pipeline.advance(job, p.algorithm, effort)
	}
	if err == nil {
		c.running = false
	}
	return err
}

func (c *Comm) shortOrBlocks(job *call.Job, p *Plan, effort progress.Effort) error {
	if c.pipeline.job == nil {
		if moved, err := c.short.advanceUneven(job, &p.short, effort); moved || err != nil {
			return err
		}
	}
	return c.pipeline.advance(job, sched.Blocks, effort)
}

// Abort returns once nobody touches the buffers of a job that has failed. No job may follow.
func (c *Comm) Abort() {
	c.exposures.revoke()
	c.pipeline.forget()
	c.short.job = nil
}

// Unconfirmed returns nil unless this member has ended calls that another may not have made.
// Otherwise it returns the argument for progress.Context.Confirm.
func (c *Comm) Unconfirmed() func() (member int, err error) {
	first, last := c.sync.met+1, c.sync.meeting
	if first > last || c.running {
		return nil
	}
	return func() (int, error) { return c.sync.lagging(first, last) }
}
