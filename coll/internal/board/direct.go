package board

import (
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
)

const (
	// tileBytes of a result stay in the first-level cache until every dst has them.
	tileBytes = 8 << 10
	// leastShare keeps a member from meeting all the others for too little work: it is bytes for each of them.
	leastShare = 64
	// tilesPerLook is how often a long call looks at its context.
	tilesPerLook = 64
)

// direct has each worker fold its share of the vector straight from every src
// into every dst. No byte is staged, and the members meet twice.
func (b *Board) direct(ctx context.Context, job *call.Job) (err error) {
	succeeded := false
	defer b.settle(&succeeded)
	b.lend(job)
	b.announce()

	members := len(b.desks)
	workers := min(members, max(1, job.Len*job.Element.Size/(leastShare*members)))
	if b.me < workers {
		if err := b.meetFirst(ctx, members); err != nil {
			return err
		}
		if err := b.foldShare(ctx, job, shareStart(job, b.me, workers), shareStart(job, b.me+1, workers)); err != nil {
			return err
		}
		b.publish(&b.desks[b.me].done.Uint64, b.calls)
	}
	// A worker that is done has checked every stamp.
	for worker := range workers {
		if worker == b.me {
			continue
		}
		if err := b.await(ctx, worker, &b.desks[worker].done.Uint64, b.calls); err != nil {
			return err
		}
	}
	succeeded = true
	return nil
}

// shareStart cuts the vector at multiples of a cache line.
func shareStart(job *call.Job, worker, workers int) int {
	if worker == workers {
		return job.Len
	}
	grain := max(1, 64/max(1, job.Element.Size))
	return job.Len / workers * worker / grain * grain
}

func (b *Board) foldShare(ctx context.Context, job *call.Job, from, to int) error {
	step := max(1, tileBytes/max(1, job.Element.Size))
	for at, tiles := from, 1; at < to; at, tiles = at+step, tiles+1 {
		if tiles%tilesPerLook == 0 && ctx.Err() != nil {
			return fault.Ended(ctx)
		}
		if err := b.pin(ctx); err != nil {
			return err
		}
		if err := b.foldTile(job, at, min(step, to-at)); err != nil {
			return err
		}
		b.unpin()
	}
	return nil
}

func (b *Board) foldTile(job *call.Job, at, n int) error {
	result := job.Dst.Sub(at, n)
	// In place, this member's src is still to be read. And packed partial results are faster.
	if job.InPlace && b.me > 1 || len(b.loans) > 2 && !result.Packed() {
		result = b.temporary(job, n)
	}
	partial := b.loans[0].src.Sub(at, n)
	for member := 1; member < len(b.loans); member++ {
		if err := job.Element.Reduce(result, partial, b.loans[member].src.Sub(at, n), job.Reducer); err != nil {
			return err
		}
		partial = result
	}
	for member := range b.loans {
		if err := buffer.Copy(b.loans[member].dst.Sub(at, n), partial); err != nil {
			return err
		}
	}
	return nil
}
