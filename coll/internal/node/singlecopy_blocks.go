package node

import (
	"cmp"
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// pull has each member fill its dst straight from the src of the others.
// Member 0 then tells all that their buffers are free.
func (b *Comm) pull(ctx context.Context, job *call.Job) (err error) {
	succeeded := false
	defer b.withdraw(&succeeded)
	b.expose(job)
	if b.me == 0 || job.Collective == call.ReduceScatter {
		if err := b.meetAll(ctx); err != nil {
			return err
		}
	}
	if job.Collective == call.ReduceScatter {
		err = b.foldOwnBlock(ctx, job)
	} else {
		err = b.copyBlocks(ctx, job)
	}
	if err != nil {
		return err
	}
	b.publish(&b.flags[b.me].done.Uint64, b.calls)
	if b.me > 0 {
		err = b.await(ctx, 0, &b.flags[0].closed.Uint64, b.calls)
	} else if err = b.awaitDone(ctx, len(b.flags)); err == nil {
		b.publish(&b.flags[0].closed.Uint64, b.calls)
	}
	succeeded = err == nil
	return err
}

func (b *Comm) foldOwnBlock(ctx context.Context, job *call.Job) error {
	from, length := job.SrcRange(b.me)
	if job.InPlace && job.Dst != job.Src.Sub(from, length) {
		// dst is the start of src, which lower members have to read first.
		readers := 0
		for readers < b.me && job.Offsets[readers] < length {
			readers++
		}
		if err := b.awaitDone(ctx, readers); err != nil {
			return err
		}
	}
	return b.inTiles(ctx, job, length, func(at, n int) error {
		result := job.Dst.Sub(at, n)
		if job.InPlace {
			result = b.temporary(0, job, n)
		}
		err := b.take(job, at, n, result, func(member int) buffer.Buffer { return b.exposed[member].src.Sub(from+at, n) })
		return cmp.Or(err, buffer.Copy(job.Dst.Sub(at, n), result))
	})
}

func (b *Comm) copyBlocks(ctx context.Context, job *call.Job) error {
	first, end := job.Sources(b.me, len(b.flags))
	for i := range end - first {
		member := first + (b.me+i)%(end-first) // not all at the same member at once
		if err := b.meet(ctx, member); err != nil {
			return err
		}
		if err := b.copyBlock(ctx, job, member); err != nil {
			return err
		}
	}
	return nil
}

func (b *Comm) copyBlock(ctx context.Context, job *call.Job, member int) error {
	if err := b.pin(ctx); err != nil {
		return err
	}
	mine, theirs := &b.exposed[b.me], &b.exposed[member]
	dst, src := job.DstFor(member), theirs.blockFor(job, b.me)
	// In place, a block must be read before it is overwritten, so one member of the pair moves both.
	swapped := (mine.inPlace || theirs.inPlace) && job.Collective.Scatters() && job.Collective.Gathers() && member != b.me
	var theirDst, mySrc buffer.Buffer
	if swapped {
		theirDst, mySrc = theirs.blockFrom(job, b.me), mine.blockFor(job, member)
	}
	b.unpin()

	switch {
	case src.Len() != dst.Len():
		return b.box.LengthMismatch(member, src.Len(), dst.Len())
	case !swapped:
		return b.inTiles(ctx, job, dst.Len(), func(at, n int) error { return b.store(dst.Sub(at, n), src.Sub(at, n)) })
	case (b.me < member) == ((b.me+member)%2 == 0) || theirDst.Len() != mySrc.Len(): // then the other reports it
		return nil
	}
	return b.inTiles(ctx, job, max(dst.Len(), mySrc.Len()), func(at, n int) error {
		outgoing := mySrc.Window(at, n)
		saved := b.temporary(0, job, outgoing.Len())
		return cmp.Or(buffer.Copy(saved, outgoing), buffer.Copy(dst.Window(at, n), src.Window(at, n)), buffer.Copy(theirDst.Window(at, n), saved))
	})
}
