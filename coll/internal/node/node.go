// Package node runs collectives through memory that all members share, with no
// messages. MPICH calls these device collectives.
//
// Short data goes through the cells (short.go). For long data, goroutines work on
// each other's buffers (share.go, pull.go), and processes go through rings
// (stagedBlocks.go, relayshares.go).
//
// Each member owns a flags and some cells, which only it writes. A call starts with
// the member posting a cell: the call's number and hash, and its data if that is
// short. Nobody reads a member's data before its hash has matched.
// The cells take turns: a member reuses one only when it knows that all have
// posted a later call, and so are done with it.
package node

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
)

// A Comm is one member's handle on its communicator's shared memory.
type Comm struct {
	*Segment
	me         int
	box        *progress.Context
	wake       func(member int)
	mySleepers *atomic.Int32

	calls     uint64
	hash      uint64
	steps     uint64                             // round the ring so far, the same on all members
	free      uint64                             // a step that all are known to have consumed
	met       uint64                             // a call that all are known to have posted, once the running one has ended
	streams   bool                               // the running call's results go past the caches,
	store     func(dst, src buffer.Buffer) error // by this
	farVotes  int                                // positive while the other processes seem further away than memory
	shortCall shortCall
	waiting   flag
	scratch   [2][]byte
}

// Attach returns a member's handle on r. wake makes another member's box look again.
func (r *Segment) Attach(member int, box *progress.Context, wake func(member int)) *Comm {
	b := &Comm{Segment: r, me: member, box: box, wake: wake, mySleepers: &r.sleepers[member]}
	b.waiting.comm = b
	return b
}

// Sharing returns what the members share. b may be nil.
func (b *Comm) Sharing() sched.Sharing {
	switch {
	case b == nil:
		return sched.Nothing
	case b.rings == nil:
		return sched.AddressSpace
	}
	return sched.Segment
}

// Run carries out a job, which every member must run here too.
func (b *Comm) Run(ctx context.Context, job *call.Job, algorithm sched.NodeAlgorithm) error {
	b.calls++
	if b.calls-b.met >= b.depth {
		if err := b.catchUp(ctx); err != nil {
			return err
		}
	}
	if b.hash++; b.hash == job.Hash() { // the last call again
		b.shortCall.pipelined = b.shortCall.oneWay
	} else {
		b.hash = job.Hash()
		if algorithm == sched.Short {
			b.describeShort(job)
		}
	}
	if algorithm == sched.Short {
		return b.short(ctx, job)
	}
	return b.long(ctx, job, algorithm)
}

func (b *Comm) long(ctx context.Context, job *call.Job, algorithm sched.NodeAlgorithm) error {
	b.met, b.store = b.calls, buffer.Copy
	if b.rings != nil {
		b.store = buffer.Fetch
	}
	if b.streams = buffer.Outgrows(b.footprint(job)); b.streams {
		b.store = buffer.Stream
	}
	switch algorithm {
	case sched.StagedShares:
		return b.stagedShares(ctx, job)
	case sched.StagedBlocks:
		return b.stagedBlocks(ctx, job)
	case sched.SingleCopyShares:
		return b.share(ctx, job)
	}
	return b.pull(ctx, job)
}

// footprint returns about how many bytes all members touch. Results in place are in the cache already.
func (b *Comm) footprint(job *call.Job) int {
	if job.InPlace {
		return 0
	}
	return min(job.Dst.Bytes()+job.Src.Bytes(), math.MaxInt/len(b.flags)) * len(b.flags)
}

// catchUp has a member that has run ahead wait until the others are halfway there.
func (b *Comm) catchUp(ctx context.Context) (err error) {
	b.met = b.calls - b.depth/2
	for member := 0; member < len(b.flags) && err == nil; member++ {
		err = b.await(ctx, member, &b.cell(member, b.met).call, b.met)
	}
	return err
}

func (r *Segment) cell(member int, call uint64) *cell {
	return &r.cells[uint64(member)*r.depth+call&(r.depth-1)]
}

// post posts this member's cell.
func (b *Comm) post() {
	c := b.cell(b.me, b.calls)
	c.hash = b.hash
	b.publish(&c.call, b.calls)
}

// meet waits for a member's cell, and checks that it is for the same call.
func (b *Comm) meet(ctx context.Context, member int) error {
	c := b.cell(member, b.calls)
	if err := b.await(ctx, member, &c.call, b.calls); err != nil {
		return err
	}
	if c.hash != b.hash {
		return b.box.Mismatch(member)
	}
	return nil
}

func (b *Comm) meetAll(ctx context.Context) (err error) {
	for member := 0; member < len(b.flags) && err == nil; member++ {
		if member != b.me {
			err = b.meet(ctx, member)
		}
	}
	return err
}

// awaitDone waits until the other members below count have done their part of the call.
func (b *Comm) awaitDone(ctx context.Context, count int) (err error) {
	for member := 0; member < count && err == nil; member++ {
		if member != b.me {
			err = b.await(ctx, member, &b.flags[member].done.Uint64, b.calls)
		}
	}
	return err
}

// temporary returns room for n of the job's elements. There are two.
func (b *Comm) temporary(which int, job *call.Job, n int) buffer.Buffer {
	return job.Element.Over(b.scratchBytes(which, n*job.Element.Size), n)
}

func (b *Comm) scratchBytes(which, bytes int) []byte {
	if bytes >= len(b.scratch[which]) {
		b.scratch[which] = buffer.Allocate(bytes + 1)
	}
	return b.scratch[which][:bytes]
}
