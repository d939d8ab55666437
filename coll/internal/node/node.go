// Package node runs collectives through memory that its members share, with no
// messages. MPICH calls these device collectives. The members are all of a
// communicator's or, for the phases of a larger call, those on one node.
//
// Short data goes through the cells (short.go). For long data, goroutines work on
// each other's buffers (singlecopy*.go), unless rings have timed faster (goroutine_rings.go).
// Processes go through rings (staged*.go), or have the kernel copy (pull.go), as they
// declare in their cells (protocol.go).
//
// Each member owns some flags and cells, which only it writes. A call starts with
// the member posting a cell: the call's number and signature hash, and its data if
// that is short. Nobody reads a member's data before its hash has matched.
// The cells take turns: a member reuses one only when it knows that all have
// posted a later call, and so are done with it.
//
// Nothing here blocks. An algorithm that has to wait returns a progress.Pause, and
// is called again from the top; its cursor says what it has done already.
package node

import (
	"math"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/internal/threshold"
)

// A Comm is one member's handle on its communicator's shared memory.
type Comm struct {
	*Segment
	me         int
	members    []int // by member: its number in the context; nil if that is the same
	context    *progress.Context
	mySleepers *atomic.Int32

	calls  uint64
	hash   uint64
	met    uint64       // a call that all are known to have posted, once the running one has ended
	steps  uint64       // round the ring so far, the same on all members
	free   uint64       // a step that all are known to have consumed
	lap    uint64       // the slots that the latest staged call goes round
	reuse  uint64       // steps after which it may come to a slot that it, or the call before it, has used
	writer cache.Writer // of this member's slots

	// Of the running call:
	cursor
	algorithm sched.NodeAlgorithm // unless it is short
	effort    progress.Effort
	spins     int                   // reads of a counter before pausing
	budget    int                   // bytes to work on before pausing
	streams   bool                  // results go past the caches
	move      func(dst, src []byte) // for store
	pipeline  pipeline
	refers    bool // this member's references are in use
	pipelined bool // its root does not wait
	flag      flag
	paused    scan

	ringUse
	borrowed *buffer.Scratch // a goroutine's ring
	tuner    tuner
	draft    [inlineBytes]byte // a cell's first line is written in one go, since the others are reading it
	scratch  [3][]byte
	_        [line]byte // the handles of goroutines are allocated one after another
}

// A cursor is how far a call has come.
type cursor struct {
	phase phase
	step  int // of a pipeline, or among the blocks
	at    int // elements of the block or share
}

type phase uint8

// A call goes through some of these, in this order. A staged one does so in each step.
const (
	idle phase = iota
	posting
	working
	collecting
)

// Attach returns a member's handle on s. members may be nil, and so may the residency of goroutines.
func (s *Segment) Attach(member int, members []int, context *progress.Context, residency *Residency) *Comm {
	c := &Comm{Segment: s, me: member, members: members, context: context, mySleepers: &s.sleepers[member]}
	c.flag.comm, c.residency = c, residency
	return c
}

// memberOf returns a member's number in the context.
func (c *Comm) memberOf(member int) int {
	if c.members == nil {
		return member
	}
	return c.members[member]
}

// Sharing returns what the members share. c may be nil.
func (c *Comm) Sharing() sched.Sharing {
	switch {
	case c == nil:
		return sched.Nothing
	case c.references != nil:
		return sched.AddressSpace
	}
	return sched.Segment
}

// Advance begins a job that is not short, or goes on with it. Every member must run it here too.
// It returns a progress.Pause until the job has ended. Abort follows any other error.
func (c *Comm) Advance(job *call.Job, algorithm sched.NodeAlgorithm, effort progress.Effort) error {
	if c.setEffort(effort); c.phase == idle {
		if c.calls+1-c.met >= c.depth {
			if err := c.catchUp(); err != nil {
				return err
			}
		}
		c.pipelined = algorithm == sched.StagedBlocks && c.mayRunAhead(job) && c.me == job.Root && job.Hash() == c.hash+1
		c.calls, c.hash, c.phase = c.calls+1, job.Hash(), posting
		c.beginLong(job, algorithm)
	}
	err := c.long(job)
	if err == nil {
		c.phase = idle
	}
	return err
}

func (c *Comm) setEffort(effort progress.Effort) {
	if c.effort, c.spins = effort, 1; effort == progress.Spin {
		c.spins = c.quickSpins
	}
}

func (c *Comm) beginLong(job *call.Job, algorithm sched.NodeAlgorithm) {
	if c.step, c.at, c.move = 0, 0, nil; !c.pipelined {
		c.met = c.calls
	}
	if algorithm == sched.SingleCopyShares && c.stagesShares(job) {
		algorithm = sched.StagedShares
	}
	switch c.algorithm = algorithm; algorithm {
	case sched.StagedShares:
		c.move = cache.Fetch
		c.planShares(job)
	case sched.ByProtocol:
		c.move = cache.Fetch
		c.planProtocol(job)
	case sched.StagedBlocks:
		c.move = cache.Fetch
		c.planBlocks(job)
	}
	if c.streams = cache.Outgrows(c.footprint(job)); c.streams {
		c.move = cache.Stream
	}
}

func (c *Comm) long(job *call.Job) (err error) {
	c.budget = threshold.Slice
	switch c.algorithm {
	case sched.StagedShares:
		if err = c.stagedShares(job); err == nil && c.borrowed != nil {
			err = c.returnRing()
		}
	case sched.StagedBlocks:
		err = c.stagedBlocks(job)
	case sched.ByProtocol:
		err = c.byProtocol(job)
	default:
		if err = c.singleCopy(job); err == nil && c.tuner.concludes() {
			c.tuner.current.decode(c.timings())
		}
	}
	if err != nil {
		return err
	}
	if c.tuner.end(); c.holding {
		c.releaseRing()
	}
	return nil
}

// store writes results.
func (c *Comm) store(dst, src buffer.Buffer) error { return buffer.CopyWith(c.move, dst, src) }

// footprint returns about how many bytes all members touch. Results in place are in the cache already.
func (c *Comm) footprint(job *call.Job) int {
	if job.InPlace {
		return 0
	}
	bytes := job.Dst.Bytes() + job.Src.Bytes()
	for _, dst := range job.Dsts {
		bytes += 2 * dst.Bytes()
	}
	return min(bytes, math.MaxInt/len(c.flags)) * len(c.flags)
}

// mayRunAhead reports whether a process that is the root and repeats its last call need not wait. If another
// member has changed its call meanwhile, that one waits, and sees the difference.
func (c *Comm) mayRunAhead(job *call.Job) bool {
	return c.references == nil && (job.Collective == call.Bcast || job.Collective == call.Scatter)
}

// catchUp has a member that has run ahead wait until the others are halfway there.
func (c *Comm) catchUp() error {
	halfway := c.calls + 1 - c.depth/2
	for member := range c.flags {
		if err := c.await(member, &c.cell(member, halfway).call, halfway); err != nil {
			return err
		}
	}
	c.met = halfway
	return nil
}

// Unconfirmed returns nil unless this member has ended calls that another may not have made.
// Otherwise it returns the argument for progress.Context.Confirm.
func (c *Comm) Unconfirmed() func() (member int, err error) {
	if c.met == c.calls || c.phase != idle {
		return nil
	}
	first, last, lastHash := c.met+1, c.calls, c.hash
	return func() (int, error) {
		for call := first; call <= last; call++ {
			for member := range c.flags {
				switch theirs := c.cell(member, call); {
				case theirs.call.Load() < call:
					return c.memberOf(member), nil
				case theirs.hash != lastHash-(last-call):
					return 0, &failure.Mismatch{Member: c.memberOf(member)}
				}
			}
		}
		return -1, nil
	}
}

// post publishes this member's cell.
func (c *Comm) post() {
	mine := c.cell(c.me, c.calls)
	mine.hash = c.hash
	c.publish(&mine.call, c.calls)
}

// temporary returns memory for n of the job's elements. There are two.
func (c *Comm) temporary(which int, job *call.Job, n int) buffer.Buffer {
	return job.Element.Over(c.scratchBytes(which, n*job.Element.Size), n)
}

func (c *Comm) scratchBytes(which, bytes int) []byte {
	if bytes >= len(c.scratch[which]) {
		c.scratch[which] = buffer.Allocate(bytes + 1)
	}
	return c.scratch[which][:bytes]
}
