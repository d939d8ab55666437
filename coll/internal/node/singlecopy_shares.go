package node

import (
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// leastShare keeps a member from meeting all the others for too little work: it is bytes for each of them.
const leastShare = 64

// share has each worker fold its share of the vector straight from every src
// into every dst. No byte is staged, and the members meet twice.
func (b *Comm) share(ctx context.Context, job *call.Job) error {
	succeeded := false
	defer b.withdraw(&succeeded)
	b.expose(job)

	members := len(b.flags)
	workers := min(members, max(1, job.Len*job.Element.Size/(leastShare*members)))
	if b.me < workers {
		if err := b.meetAll(ctx); err != nil {
			return err
		}
		from, to := shareStart(job, b.me, workers), shareStart(job, b.me+1, workers)
		if err := b.inTiles(ctx, job, to-from, func(at, n int) error { return b.foldTile(job, from+at, n) }); err != nil {
			return err
		}
		b.publish(&b.flags[b.me].done.Uint64, b.calls)
	}
	// A worker that is done has checked every hash.
	err := b.awaitDone(ctx, workers)
	succeeded = err == nil
	return err
}

// shareStart cuts the vector at multiples of a cache line.
func shareStart(job *call.Job, worker, workers int) int {
	if worker == workers {
		return job.Len
	}
	grain := max(1, 64/max(1, job.Element.Size))
	return job.Len / workers * worker / grain * grain
}

func (b *Comm) foldTile(job *call.Job, at, n int) error {
	if job.Collective == call.Scan || job.Collective == call.Exscan {
		return b.scanTile(job, at, n)
	}
	first, end, home := 0, len(b.exposed), b.me // who gets the result, and who first
	if job.Collective == call.Reduce {
		first, end, home = job.Root, job.Root+1, job.Root
	}
	result := b.exposed[home].dst.Sub(at, n)
	// In place, a src is still to be read. Packed partial results are faster. And streaming needs a source.
	if b.exposed[home].inPlace && home > 1 || len(b.exposed) > 2 && !result.Packed() || b.streams && result.Packed() {
		result = b.temporary(0, job, n)
	}
	if err := fold(job, result, len(b.exposed), func(member int) buffer.Buffer { return b.exposed[member].src.Sub(at, n) }); err != nil {
		return err
	}
	for member := first; member < end; member++ {
		if err := b.store(b.exposed[member].dst.Sub(at, n), result); err != nil {
			return err
		}
	}
	return nil
}

// scanTile reads each member's src before it writes its dst.
func (b *Comm) scanTile(job *call.Job, at, n int) (err error) {
	var before buffer.Buffer
	for member := 0; member < len(b.exposed) && err == nil; member++ {
		l, prefix := &b.exposed[member], b.temporary(member%2, job, n)
		if member == 0 {
			err = buffer.Copy(prefix, l.src.Sub(at, n))
		} else {
			err = job.Element.Reduce(prefix, before, l.src.Sub(at, n), job.Reducer)
		}
		switch {
		case err != nil:
		case job.Collective == call.Scan:
			err = buffer.Copy(l.dst.Sub(at, n), prefix)
		case member > 0:
			err = buffer.Copy(l.dst.Sub(at, n), before)
		}
		before = prefix
	}
	return err
}
