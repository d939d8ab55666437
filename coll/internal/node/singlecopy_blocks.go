package node

import (
	"cmp"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/internal/threshold"
)

// singleCopyBlocks has each member fill its dst straight from the src of the others.
// Member 0 then tells all that their buffers are free.
func (c *Comm) singleCopyBlocks(job *call.Job) (err error) {
	if c.phase == working {
		if c.me == 0 || job.Collective.Reduces() {
			if err := c.meetAll(); err != nil {
				return err
			}
		}
		if job.Collective.Reduces() {
			err = c.foldOwnBlock(job)
		} else {
			err = c.copyBlocks(job)
		}
		if err != nil {
			return err
		}
		c.phase = collecting
		c.publish(&c.flags[c.me][done].Uint64, c.calls)
	}
	if c.me > 0 {
		return c.await(0, &c.flags[0][closed].Uint64, c.calls)
	}
	if err = c.awaitEach(0, len(c.flags), done, c.calls); err == nil {
		c.publish(&c.flags[0][closed].Uint64, c.calls)
	}
	return err
}

func (c *Comm) foldOwnBlock(job *call.Job) error {
	length := job.Dst.Len()
	if job.InPlace && job.Dst != job.SrcFor(c.me) {
		// dst is the start of src, which lower members have to read first.
		readers := 0
		for readers < c.me && job.Offsets[readers] < length {
			readers++
		}
		if err := c.awaitEach(0, readers, done, c.calls); err != nil {
			return err
		}
	}
	bytes := threshold.Tile
	if len(c.flags) == 2 && !job.InPlace && job.Divisor == 0 {
		bytes = threshold.Pin
	}
	return c.inTiles(job, length, bytes, func(at, n int) error {
		result := job.Dst.Sub(at, n)
		if job.InPlace {
			result = c.temporary(0, job, n)
		}
		err := c.fold(job, result, 0, len(c.flags), func(member int) buffer.Buffer { return c.srcBlockOf(job, member, c.me).Sub(at, n) })
		return cmp.Or(err, buffer.Copy(job.Dst.Sub(at, n), result))
	})
}

func (c *Comm) copyBlocks(job *call.Job) error {
	first, end := job.Sources(c.me)
	for ; c.step < end-first; c.step++ {
		member := first + (c.me+c.step)%(end-first) // not all at the same member at once
		if err := c.meet(member); err != nil {
			return err
		}
		if err := c.copyBlock(job, member); err != nil {
			return err
		}
	}
	return nil
}

func (c *Comm) copyBlock(job *call.Job, member int) error {
	if err := c.pin(); err != nil {
		return err
	}
	dst, src := job.DstFor(member-job.Peers.First), c.srcBlockOf(job, member, c.me-job.Local.First)
	// In place, a block must be read before it is overwritten, so one member of the pair moves both.
	swapped := (job.InPlace || c.isInPlace(job, member)) && job.Collective.Scatters() && job.Collective.Gathers() && member != c.me
	var theirDst, mySrc buffer.Buffer
	if swapped {
		theirDst, mySrc = c.dstBlockOf(job, member, c.me), c.srcBlockOf(job, c.me, member)
	}
	c.unpin()

	switch {
	case src.Len() != dst.Len():
		return &failure.Mismatch{Member: c.memberOf(member), Sent: src.Len(), Expected: dst.Len()}
	case dst == src:
		return nil
	case !swapped:
		return c.inTiles(job, dst.Len(), threshold.Pin, func(at, n int) error { return c.store(dst.Sub(at, n), src.Sub(at, n)) })
	case (c.me < member) == ((c.me+member)%2 == 0) || theirDst.Len() != mySrc.Len(): // then the other reports it
		return nil
	}
	return c.inTiles(job, max(dst.Len(), mySrc.Len()), threshold.Tile, func(at, n int) error {
		outgoing := mySrc.Window(at, n)
		saved := c.temporary(0, job, outgoing.Len())
		return cmp.Or(buffer.Copy(saved, outgoing), buffer.Copy(dst.Window(at, n), src.Window(at, n)), buffer.Copy(theirDst.Window(at, n), saved))
	})
}
