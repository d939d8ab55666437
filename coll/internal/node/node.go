package node

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fold"
	"github.com/allfold/allfold/coll/internal/meeting"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
)

// A Comm is one member's handle on its communicator's segment. It runs one job at a time.
type Comm struct {
	segment   *Segment
	sync      meeting.Sync
	ring      Ring      // of a process
	exposures Exposures // of a goroutine
	folder    fold.Folder

	running bool
	ahead   bool // the running job does not wait for the others

	short    short
	pipeline pipeline
	_        [buffer.Apart]byte // the handles of goroutines are allocated one after another
}

// Attach returns a member's handle on s. numbers has each member's number in the context, or is nil if
// that is the same. Without a Residency a process's ring is never freed.
func (s *Segment) Attach(member int, numbers []int, context *progress.Context, residency *Residency) *Comm {
	c := &Comm{segment: s, sync: meeting.NewSync(&s.cells, member, numbers, context, s.patience)}
	c.ring.init(s, &c.sync, residency)
	c.exposures.Segment, c.exposures.sync = s, &c.sync
	c.short.Comm, c.pipeline.Comm = c, c
	return c
}

// Idle reports whether every job that this member has begun has succeeded.
func (c *Comm) Idle() bool { return !c.running }

// Rebind gives c to a new communicator of the same members. All of them must be Idle, after the same number of Meetings.
func (c *Comm) Rebind(numbers []int, context *progress.Context) { c.sync.Rebind(numbers, context) }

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
	case c.segment.staged():
		return sched.Segment
	case c.segment.claims > 0:
		return sched.Threads
	}
	return sched.AddressSpace
}

// Meetings returns how many meetings this member has arrived at.
func (c *Comm) Meetings() uint64 { return c.sync.Number() }

// A Plan is what a checked job means for one member. It holds for as long as the job's signature and buffers stay the same.
type Plan struct {
	algorithm sched.NodeAlgorithm
	// A process that only sends need not wait, if it repeats its last call. Should another member
	// have changed its call meanwhile, that one waits, and sees the difference.
	mayRunAhead bool
	streams     bool // results go past the caches
	short       shortPlan
	blocks      blocksPlan
}

// PlanPhase prepares for a phase of a schedule.
func (c *Comm) PlanPhase(job *call.Job) Plan {
	p := c.Plan(job, sched.Blocks)
	p.mayRunAhead = false // all phases of a call have its hash
	return p
}

// Plan prepares for a job that sched has given an algorithm.
func (c *Comm) Plan(job *call.Job, algorithm sched.NodeAlgorithm) Plan {
	s, isRoot := &c.sync, c.sync.Me == job.Root
	// The number of steps depends on all senders' lengths, which for an uneven job only a meeting reveals.
	knowsSteps := !job.Uneven() || s.Members == 2
	onlySends := job.Collective.FromRoot() && isRoot || job.Collective.ToRoot() && !isRoot && knowsSteps
	p := Plan{algorithm: algorithm}
	p.mayRunAhead = onlySends && c.segment.staged() && s.Flat() && algorithm != sched.Shares
	if algorithm == sched.Short {
		p.short = c.short.plan(job)
		return p
	}
	dstBytes, srcBytes := job.BufferBytes()
	p.streams = !job.InPlace && cache.Outgrow(dstBytes+srcBytes, s.Members) // results in place are in the cache already
	if algorithm == sched.ShortOrBlocks {
		p.short = c.short.planUneven(job)
		if !job.Negotiated() && countBytes+longestBlock(job, s.Me)*job.Element.Size > p.short.stride {
			p.algorithm = sched.Blocks
		}
	}
	if c.segment.staged() {
		p.blocks = c.planBlocks(job)
	}
	return p
}

// Advance begins a job, or goes on with it. Every member must run it here too.
// It returns a progress.Pause until the job has ended. Abort follows any other error.
func (c *Comm) Advance(job *call.Job, p *Plan, effort progress.Effort) (err error) {
	c.sync.SetEffort(effort)
	if !c.running {
		c.ahead = p.mayRunAhead && job.Hash() == c.sync.Hash()+1
	}
	switch p.algorithm {
	case sched.Short:
		err = c.short.advance(job, &p.short, effort)
	case sched.ShortOrBlocks:
		err = c.shortOrBlocks(job, p, effort)
	default:
		err = c.pipeline.advance(job, p, effort)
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
	return c.pipeline.advance(job, p, effort)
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
	if c.running {
		return nil
	}
	return c.sync.Unconfirmed()
}
