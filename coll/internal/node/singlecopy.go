package node

import (
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/progress"
)

const (
	// tileBytes of a result stay in the first-level cache until every dst has them.
	tileBytes = 8 << 10
	// A pin lasts for pinBytes, and a long call looks at its context once in pinsPerLook.
	pinBytes, pinsPerLook = 64 << 10, 8
	// keptBytes is the most memory that a finished exposure keeps from the collector.
	// A small exposure stays in place, since repeating it then moves no cache line.
	keptBytes = 8 << 10
)

// A exposure is a goroutine's buffers, lent to the other members for one call.
//
// A member pins the exposed for each few tiles that it touches. A call that fails
// revokes them all and waits for the pins, so nobody touches its buffers once
// it has returned.
type exposure struct {
	dst, src   buffer.Buffer
	inPlace    bool
	dsts, srcs []buffer.Buffer
	_          [line]byte
}

func (l *exposure) blockFor(job *call.Job, member int) buffer.Buffer {
	switch {
	case !job.Collective.Scatters():
		return l.src
	case job.Collective.Irregular():
		return l.srcs[member]
	}
	return l.src.Sub(job.SrcRange(member))
}

// blockFrom serves Alltoall and Alltoallv only.
func (l *exposure) blockFrom(job *call.Job, member int) buffer.Buffer {
	if job.Collective.Irregular() {
		return l.dsts[member]
	}
	return l.dst.Sub(job.SrcRange(member))
}

// expose offers the job's buffers and posts its cell. withdraw must follow.
func (b *Comm) expose(job *call.Job) {
	if l := &b.exposed[b.me]; l.dst != job.Dst || l.src != job.Src || l.inPlace != job.InPlace || job.Collective.Irregular() {
		l.dst, l.src, l.inPlace, l.dsts, l.srcs = job.Dst, job.Src, job.InPlace, job.Dsts, job.Srcs
	}
	b.post()
}

// withdraw ends this member's exposure.
func (b *Comm) withdraw(succeeded *bool) {
	if !*succeeded {
		b.unpin()
		b.revoked.Store(true)
		for member := range b.flags {
			progress.Until(func() bool { return b.flags[member].pinned.Load() == 0 })
		}
	}
	if l := &b.exposed[b.me]; max(l.src.Bytes(), l.dst.Bytes()) > keptBytes || l.dsts != nil || l.srcs != nil {
		*l = exposure{}
	}
}

// pin allows this member to use the exposed until unpin or withdraw.
func (b *Comm) pin(ctx context.Context) error {
	b.flags[b.me].pinned.Store(1)
	if f := b.box.Revoked(); f != nil {
		return f
	}
	if b.revoked.Load() {
		b.unpin()
		return b.box.Wait(ctx, &everyone{len(b.flags)}) // for the cause, which is on its way
	}
	return nil
}

func (b *Comm) unpin() {
	if b.streams {
		buffer.Fence()
	}
	b.flags[b.me].pinned.Store(0)
}

// inTiles calls work, pinned, for each tile of so many elements.
func (b *Comm) inTiles(ctx context.Context, job *call.Job, length int, work func(at, n int) error) error {
	step := length
	if length*job.Element.Size > tileBytes {
		step = max(1, tileBytes/job.Element.Size)
	}
	for at, pins := 0, 1; at < length; pins++ {
		if pins%pinsPerLook == 0 && ctx.Err() != nil {
			return fault.Ended(ctx)
		}
		if err := b.pin(ctx); err != nil {
			return err
		}
		for from := at; at < length && (at-from)*job.Element.Size < pinBytes; at += step {
			if err := work(at, min(step, length-at)); err != nil {
				return err
			}
		}
		b.unpin()
	}
	return nil
}

// everyone is a progress.Condition that only a failure ends.
type everyone struct{ members int }

func (*everyone) Met() bool   { return false }
func (*everyone) Asleep(bool) {}

func (e *everyone) Awaited(a *progress.Awaited) {
	for member := range e.members {
		a.Members = append(a.Members, member)
	}
}
