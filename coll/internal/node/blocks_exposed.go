package node

import (
	"cmp"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// exposedBlocks moves blocks between goroutines, in one copy. Each fills its dst straight
// from the src of the others, and a second meeting tells all that their buffers are free.
type exposedBlocks struct {
	blocks
	visited int // of the members that it receives from
	tiles   tiles
}

func (b *exposedBlocks) begin(p *pipeline) int {
	*b = exposedBlocks{blocks: newBlocks(p)}
	job := p.job
	if job.Collective.Reduces() && job.InPlace && job.Dst != job.SrcFor(b.rank) { // dst is the start of src, which the others have yet to read
		p.borrowed = buffer.Borrow(job.Dst.Bytes())
		p.rest.dst, p.rest.src = job.Dst, job.Dst.Over(p.borrowed.Bytes)
	}
	p.exposures.expose(job, job.Dst, job.InPlace)
	return 2
}

func (b *exposedBlocks) offer(step int) error {
	if step == 0 || b.borrowed != nil {
		return nil
	}
	return b.copyRest(threshold.Slice)
}

func (b *exposedBlocks) take(step int) error {
	switch {
	case step > 0:
		return nil
	case b.job.Collective.Reduces():
		return b.fold()
	}
	for sources := b.end - b.first; b.visited < sources; b.visited++ {
		member := b.first + (b.sync.Me+b.visited)%sources // not all at the same member at once
		if member != b.sync.Me {
			if err := b.fetch(member); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *exposedBlocks) fold() error {
	job, dst := b.job, b.job.Dst
	if b.borrowed != nil {
		dst = b.rest.src
	}
	overwritesOperand := job.InPlace && b.borrowed == nil && b.sync.Me > 1
	bytes := threshold.Tile
	if b.sync.Members == 2 && job.Divisor == 0 { // the result is touched once
		bytes = threshold.Pin
	}
	return b.tiles.each(b.pipeline, dst.Len(), bytes, func(tile span) error {
		result := tile.of(dst)
		if overwritesOperand {
			result = b.folder.Temporary(0, job, tile.n)
		}
		err := b.folder.Fold(job, result, b.first, b.end, func(member int) buffer.Buffer { return tile.of(b.exposures.srcBlock(member, b.rank)) })
		return cmp.Or(err, buffer.Copy(tile.of(dst), result))
	})
}

// fetch copies what a member has for this one.
func (b *exposedBlocks) fetch(member int) error {
	job, e, me := b.job, &b.exposures, b.sync.Me
	if err := e.pin(); err != nil {
		return err
	}
	dst, src := job.DstFor(member-b.first), e.srcBlock(member, b.rank)
	// In place, a block must be read before it is overwritten, so one member of the pair moves both.
	swaps := job.Collective.Scatters() && job.Collective.Gathers() && (job.InPlace || e.inPlace(member))
	var theirDst, mySrc buffer.Buffer
	if swaps {
		theirDst, mySrc = e.dstBlock(member, me), job.SrcFor(member)
	}
	e.unpin(false)

	if err := b.checkLength(member, src.Len(), dst); err != nil {
		return err
	}
	if !swaps {
		return b.tiles.each(b.pipeline, dst.Len(), threshold.Pin, func(tile span) error { return buffer.CopyWith(b.move, tile.of(dst), tile.of(src)) })
	}
	theirTurn := (me < member) == ((me+member)%2 == 0)
	if theirTurn || theirDst.Len() != mySrc.Len() { // the other reports that
		return nil
	}
	return b.tiles.each(b.pipeline, max(dst.Len(), mySrc.Len()), threshold.Tile, func(tile span) error {
		outgoing := tile.of(mySrc)
		saved := b.folder.Temporary(0, job, outgoing.Len())
		return cmp.Or(buffer.Copy(saved, outgoing), buffer.Copy(tile.of(dst), tile.of(src)), buffer.Copy(tile.of(theirDst), saved))
	})
}
