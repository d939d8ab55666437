package node

import (
	"sync/atomic"
	"unsafe"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/invariant"
	"github.com/allfold/allfold/coll/internal/meeting"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// A goroutine exposes its buffers to the other members for one call.
//
// A member is pinned while it looks them up or touches them. A call that fails revokes all exposures
// and waits until nobody is pinned, so nobody touches its buffers once it has ended.

// places say where a member's buffers start. They hold no pointer, so they need not be cleared, and a program
// that keeps its buffers finds them in every core's cache. The member's job keeps the buffers alive.
type places struct {
	dst, src uintptr
	inPlace  bool
	refers   bool // the member's references have the buffers instead
}

type exposure struct {
	places
	_ [buffer.Apart - unsafe.Sizeof(places{})]byte
}

// references are buffers that are not packed, or whose lengths the signature does not give.
type references struct {
	dst, src   buffer.Buffer
	dsts, srcs []buffer.Buffer
	_          [buffer.Apart]byte
}

// exposedBuffers is the part of a segment that is on the Go heap.
type exposedBuffers struct {
	references []references
	revoked    atomic.Int32 // one more than a member whose call has failed, and whose buffers are the user's again
	drained    atomic.Bool  // the pins from before that have ended, so later failures need not look at them all
}

// Exposures is one goroutine's view of the buffers of all.
type Exposures struct {
	*Segment
	sync *meeting.Sync
	job  *call.Job // nil unless its own are exposed
	// A member takes its own from here, since a line that others have read may have left its cache.
	own    places
	ownDst buffer.Buffer
}

// expose comes before the job's first meeting. dst may stand in for the job's.
func (e *Exposures) expose(job *call.Job, dst buffer.Buffer, inPlace bool) {
	e.job, e.ownDst = job, dst
	mine := places{inPlace: inPlace, refers: !dst.Packed() || !job.Src.Packed() || job.Uneven()}
	if mine.refers {
		r := &e.buffers.references[e.sync.Me]
		r.dst, r.src, r.dsts, r.srcs = dst, job.Src, job.Dsts, job.Srcs
	} else {
		mine.dst, mine.src = dst.Place().Start, job.Src.Place().Start
	}
	if mine != e.own {
		e.own = mine
		e.exposures[e.sync.Me].places = mine
	}
}

// withdraw follows the job's last meeting.
func (e *Exposures) withdraw() {
	if e.job == nil {
		return
	}
	if e.own.refers {
		r := &e.buffers.references[e.sync.Me]
		r.dst, r.src, r.dsts, r.srcs = buffer.Buffer{}, buffer.Buffer{}, nil, nil
	}
	e.job, e.ownDst = nil, buffer.Buffer{}
}

// revoke is withdraw for a job that has failed.
func (e *Exposures) revoke() {
	if e.job == nil {
		return
	}
	e.unpin(true)
	e.buffers.revoked.CompareAndSwap(0, int32(e.sync.Me)+1)
	for member := 0; member < e.members && !e.buffers.drained.Load(); member++ {
		progress.Until(func() bool { return e.statuses[member].pinned.Load() == 0 })
	}
	e.buffers.drained.Store(true)
	e.withdraw()
}

// pin allows this member to use the exposures until unpin or revoke.
func (e *Exposures) pin() error {
	e.statuses[e.sync.Me].pinned.Store(1)
	if f := e.sync.Context.Revoked(); f != nil {
		return f
	}
	failed := int(e.buffers.revoked.Load()) - 1
	if failed < 0 {
		return nil
	}
	e.unpin(false)
	return e.sync.AwaitFault(failed)
}

func (e *Exposures) unpin(streamed bool) {
	if streamed {
		cache.Fence()
	}
	e.statuses[e.sync.Me].pinned.Store(0)
}

// checkUnpinned comes before a member arrives or waits at a meeting. Pinned there, it would hold up another's revoke.
func (e *Exposures) checkUnpinned() {
	if invariant.Enabled {
		invariant.Check(e.statuses[e.sync.Me].pinned.Load() == 0, "a member is not pinned at a meeting")
	}
}

// dst is for a member that has one of the same length as the vector, or as this member's.
func (e *Exposures) dst(member int) buffer.Buffer {
	switch theirs := &e.exposures[member]; {
	case member == e.sync.Me:
		return e.ownDst
	case theirs.refers:
		return e.buffers.references[member].dst
	default:
		return e.job.Element.At(buffer.Place{Start: theirs.dst, Len: max(e.job.Len, e.ownDst.Len())})
	}
}

// src is for a member that has one.
func (e *Exposures) src(member int) buffer.Buffer {
	switch theirs := &e.exposures[member]; {
	case member == e.sync.Me:
		return e.job.Src
	case theirs.refers:
		return e.buffers.references[member].src
	default:
		from, n := e.job.SrcRange(partsOf(e.job, e.job.Local.Size) - 1)
		return e.job.Element.At(buffer.Place{Start: theirs.src, Len: from + n})
	}
}

func (e *Exposures) inPlace(member int) bool {
	if member == e.sync.Me {
		return e.own.inPlace
	}
	return e.exposures[member].inPlace
}

// srcBlock returns what a member has for a rank of this one's group.
func (e *Exposures) srcBlock(member, rank int) buffer.Buffer {
	switch job := e.job; {
	case !job.Collective.Scatters():
		return e.src(member)
	case job.Collective.Irregular():
		return e.buffers.references[member].srcs[rank]
	case job.Uneven():
		n := e.src(member).Len() / job.Local.Size
		return e.src(member).Sub(rank*n, n)
	default:
		return e.src(member).Sub(job.SrcRange(rank))
	}
}

// dstBlock returns where a member puts a rank's data. It serves Alltoall and Alltoallv within a group.
func (e *Exposures) dstBlock(member, rank int) buffer.Buffer {
	if e.job.Collective.Irregular() {
		return e.buffers.references[member].dsts[rank]
	}
	return e.dst(member).Sub(e.job.SrcRange(rank))
}

// tiles is a cursor through exposed elements.
type tiles struct{ done int }

// each calls work, pinned, for the tiles of so many bytes that the cursor has not passed. At the end it starts afresh.
func (t *tiles) each(p *pipeline, length, bytes int, work func(tile span) error) error {
	job, size := p.job, max(1, p.job.Element.Size)
	if !job.Src.Packed() || !job.Dst.Packed() {
		bytes = max(bytes, threshold.ViewTile)
	}
	width := length
	if length*size > bytes {
		width = max(1, bytes/size)
	}
	for t.done < length {
		if p.budget <= 0 {
			return progress.Preempted
		}
		if err := p.exposures.pin(); err != nil {
			return err
		}
		for from := t.done; t.done < length && (t.done-from)*size < threshold.Pin; {
			tile := span{t.done, min(width, length-t.done)}
			if err := work(tile); err != nil {
				return err
			}
			t.done = tile.end()
			p.budget -= tile.n * size
		}
		p.exposures.unpin(p.plan.streams)
	}
	t.done = 0
	return nil
}
