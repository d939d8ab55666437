package node

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// leastShare keeps a member from meeting all the others for too little work: it is bytes for each of them.
const leastShare = 64

// singleCopyShares has each worker fold its share of the vector straight from every src
// into every dst. No byte is staged, and the members meet twice.
func (c *Comm) singleCopyShares(job *call.Job) error {
	members := len(c.flags)
	workers := min(members, max(1, job.Len*job.Element.Size/(leastShare*members)))
	if c.me < workers && c.phase == working {
		if err := c.meetAll(); err != nil {
			return err
		}
		from, to := shareStart(job, c.me, workers), shareStart(job, c.me+1, workers)
		if err := c.inTiles(job, to-from, func(at, n int) error { return c.foldTile(job, from+at, n) }); err != nil {
			return err
		}
		c.phase = collecting
		c.publish(&c.flags[c.me][done].Uint64, c.calls)
	}
	// A worker that is done has checked every hash.
	return c.awaitEach(0, workers, done, c.calls)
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
	first, end, home := 0, len(c.exposed), c.me // who gets the result, and who first
	if job.Collective == call.Reduce {
		first, end, home = job.Root, job.Root+1, job.Root
	}
	result := c.exposed[home].dst.Sub(at, n)
	// In place, a src is still to be read. Packed partial results are faster. And streaming needs a source.
	if c.exposed[home].inPlace && home > 1 || len(c.exposed) > 2 && !result.Packed() || c.streams && result.Packed() {
		result = c.temporary(0, job, n)
	}
	if err := fold(job, result, len(c.exposed), func(member int) buffer.Buffer { return c.exposed[member].src.Sub(at, n) }); err != nil {
		return err
	}
	for member := first; member < end; member++ {
		if err := c.store(c.exposed[member].dst.Sub(at, n), result); err != nil {
			return err
		}
	}
	return nil
}

// scanTile reads each member's src before it writes its dst.
func (c *Comm) scanTile(job *call.Job, at, n int) (err error) {
	var before buffer.Buffer
	for member := 0; member < len(c.exposed) && err == nil; member++ {
		theirs, prefix := &c.exposed[member], c.temporary(member%2, job, n)
		if member == 0 {
			err = buffer.Copy(prefix, theirs.src.Sub(at, n))
		} else {
			err = job.Element.Reduce(prefix, before, theirs.src.Sub(at, n), job.Reducer)
		}
		switch {
		case err != nil:
		case job.Collective == call.Scan:
			err = buffer.Copy(theirs.dst.Sub(at, n), prefix)
		case member > 0:
			err = buffer.Copy(theirs.dst.Sub(at, n), before)
		}
		before = prefix
	}
	return err
}
