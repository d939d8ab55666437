package node

import (
	"math"

	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/internal/threshold"
)

// singleCopy exposes the job's buffers for as long as an algorithm runs.
func (c *Comm) singleCopy(job *call.Job) (err error) {
	if c.phase == posting {
		c.exposeBuffers(job)
		c.post()
		if c.phase = working; c.effort == progress.Post {
			return progress.Preempted
		}
	}
	if c.algorithm == sched.SingleCopyShares {
		err = c.singleCopyShares(job)
	} else {
		err = c.singleCopyBlocks(job)
	}
	if err == nil {
		c.withdraw()
	}
	return err
}

// Abort returns once nobody touches the buffers of a job that has failed.
func (c *Comm) Abort(algorithm sched.NodeAlgorithm) {
	if c.phase == idle || algorithm == sched.Short || c.references == nil {
		return
	}
	c.unpin()
	c.revoked.CompareAndSwap(0, int32(c.me)+1)
	for member := 0; member < len(c.flags) && !c.drained.Load(); member++ {
		progress.Until(func() bool { return c.flags[member][pinned].Load() == 0 })
	}
	c.drained.Store(true)
	c.withdraw()
}

// pin allows this member to use the exposures until unpin or Abort.
func (c *Comm) pin() error {
	c.flags[c.me][pinned].Store(1)
	if f := c.context.Revoked(); f != nil {
		return f
	}
	if failed := int(c.revoked.Load()) - 1; failed >= 0 {
		c.unpin()
		// No counter gets this far. The wait ends with that member's fault, which is on its way.
		return c.await(failed, &c.flags[failed][done].Uint64, math.MaxUint64)
	}
	return nil
}

func (c *Comm) unpin() {
	if c.streams {
		cache.Fence()
	}
	c.flags[c.me][pinned].Store(0)
}

// inTiles calls work, pinned, for each tile of length elements that the cursor has not passed.
// A tile has threshold.Tile, or threshold.Pin if work touches it only once.
func (c *Comm) inTiles(job *call.Job, length, bytes int, work func(at, n int) error) error {
	step := length
	if !job.Src.Packed() || !job.Dst.Packed() {
		bytes = max(bytes, threshold.ViewTile)
	}
	if length*job.Element.Size > bytes {
		step = max(1, bytes/job.Element.Size)
	}
	for c.at < length {
		if c.budget <= 0 {
			return progress.Preempted
		}
		if err := c.pin(); err != nil {
			return err
		}
		from := c.at
		for ; c.at < length && (c.at-from)*job.Element.Size < threshold.Pin; c.at += step {
			if err := work(c.at, min(step, length-c.at)); err != nil {
				return err
			}
		}
		c.unpin()
		c.budget -= (c.at - from) * job.Element.Size
	}
	c.at = 0
	return nil
}
