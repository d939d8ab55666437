package node

import (
	"cmp"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// leastShare keeps a member from meeting all the others for too little work: it is bytes for each of them.
const leastShare = 64

// singleCopyShares has each worker fold its share of the vector straight from every src
// into every dst. No byte is staged, and the members meet twice.
func (c *Comm) singleCopyShares(job *call.Job) error {
	rank := c.me - job.Local.First
	if workers := c.workers(job, job.Local); rank < workers && c.phase == working {
		if err := c.meetAll(); err != nil {
			return err
		}
		from, to := shareStart(job, rank, workers), shareStart(job, rank+1, workers)
		if err := c.inTiles(job, to-from, func(at, n int) error { return c.foldTile(job, from+at, n) }); err != nil {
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
	if err := c.awaitEach(0, c.workers(job, lower), done, c.calls); err != nil || lower == upper {
		return err
	}
	return c.awaitEach(upper.First, upper.First+c.workers(job, upper), done, c.calls)
}

// workers returns how many of a group's first members have a share.
func (c *Comm) workers(job *call.Job, group call.Range) int {
	return min(group.Size, max(1, job.Len*job.Element.Size/(leastShare*len(c.flags))))
}

// shareStart cuts the vector at multiples of a cache line.
func shareStart(job *call.Job, worker, workers int) int {
	if worker == workers {
		return job.Len
	}
	grain := max(1, 64/max(1, job.Element.Size))
	return job.Len / workers * worker / grain * grain
}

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
		result = c.temporary(0, job, n)
	}
	if err := c.fold(job, result, job.Peers.First, job.Peers.End(), func(member int) buffer.Buffer { return c.srcOf(job, member).Sub(at, n) }); err != nil {
		return err
	}
	for member := first; member < end; member++ {
		if err := c.store(c.dstOf(job, member).Sub(at, n), result); err != nil {
			return err
		}
	}
	return nil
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
