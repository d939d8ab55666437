package node

import (
	"cmp"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/internal/threshold"
)

// leastShare keeps a member from meeting all the others for too little work: it is bytes for each of them.
const leastShare = 64

// singleCopyShares has each worker fold its share of the vector straight from every src
// into every dst. No byte is staged, and the members meet twice.
func (c *Comm) singleCopyShares(job *call.Job) error {
	rank, workers := c.me-job.Local.First, c.workers(job)
	own := min(workers, job.Local.Size)
	if rank < own && c.takesTurns && job.Local == job.Peers {
		return c.foldClaimedShares(job, own)
	}
	if rank < own && c.phase == working {
		if err := c.meetAll(); err != nil {
			return err
		}
		if err := c.foldShare(job, rank, own); err != nil {
			return err
		}
		c.phase = collecting
		c.publish(&c.flags[c.me][done].Uint64, c.calls)
	}
	// A worker that is done has checked every hash. Those of the other group read this member's src.
	lower, upper := job.Local, job.Peers
	if upper.First < lower.First {
		lower, upper = upper, lower
	}
	if err := c.awaitEach(0, min(workers, lower.Size), done, c.calls); err != nil || lower == upper {
		return err
	}
	return c.awaitEach(upper.First, upper.First+min(workers, upper.Size), done, c.calls)
}

// workers returns how many of a group's first members have a share, if it has so many.
func (c *Comm) workers(job *call.Job) int {
	return max(1, job.Len*job.Element.Size/(leastShare*len(c.flags)))
}

func (c *Comm) foldShare(job *call.Job, share, shares int) error {
	from, to := shareStart(job, share, shares), shareStart(job, share+1, shares)
	return c.inTiles(job, to-from, threshold.Tile, func(at, n int) error { return c.foldTile(job, from+at, n) })
}

// shareStart cuts the vector at multiples of a cache line.
func shareStart(job *call.Job, worker, workers int) int {
	if worker == workers {
		return job.Len
	}
	grain := max(1, 64/max(1, job.Element.Size))
	return job.Len / workers * worker / grain * grain
}

const nobody = -1

func (c *Comm) foldTile(job *call.Job, at, n int) error {
	if job.Collective == call.Scan || job.Collective == call.Exscan {
		return c.scanTile(job, at, n)
	}
	first, end, home := job.Local.First, job.Local.End(), c.me // who gets the result, and who first
	if job.Collective == call.Reduce {
		first, end, home = job.Root, job.Root+1, job.Root
	}
	result := c.dstOf(job, home).Sub(at, n)
	// In place, a src is still to be read. Packed partial results are faster. And streaming needs a source.
	if home > 1 && c.isInPlace(job, home) || len(c.flags) > 2 && !result.Packed() || c.streams && result.Packed() {
		result, home = c.temporary(0, job, n), nobody
	}
	err := c.fold(job, result, job.Peers.First, job.Peers.End(), func(member int) buffer.Buffer { return c.srcOf(job, member).Sub(at, n) })
	for member := first; member < end && err == nil; member++ {
		if member != home {
			err = c.store(c.dstOf(job, member).Sub(at, n), result)
		}
	}
	return err
}

// scanTile reads each member's src before it writes its dst.
func (c *Comm) scanTile(job *call.Job, at, n int) (err error) {
	element, reduce := job.Element, func(dst, left, right buffer.Buffer) error { return job.Element.Reduce(dst, left, right, job.Reducer) }
	if job.Wide {
		element, reduce = buffer.Single, job.Float.Accumulate
	}
	deliver := func(dst, prefix buffer.Buffer, operands int) error {
		if !job.Average {
			return job.Float.Convert(dst, prefix)
		}
		sum := element.Over(c.scratchBytes(2, n*element.Size), n)
		return cmp.Or(buffer.Copy(sum, prefix), finishSum(job, dst, sum, float32(operands)))
	}
	var before buffer.Buffer
	for member := 0; member < len(c.flags) && err == nil; member++ {
		src, prefix := c.srcOf(job, member).Sub(at, n), element.Over(c.scratchBytes(member%2, n*element.Size), n)
		if member == 0 {
			err = job.Float.Convert(prefix, src)
		} else {
			err = reduce(prefix, before, src)
		}
		switch {
		case err != nil:
		case job.Collective == call.Scan:
			err = deliver(c.dstOf(job, member).Sub(at, n), prefix, member+1)
		case member > 0:
			err = deliver(c.dstOf(job, member).Sub(at, n), before, member)
		}
		before = prefix
	}
	return err
}
