package node

import (
	"cmp"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// stagedBlocks moves blocks between processes. A step is a window of every block, and a
// slot has a part for each. The first slot of an uneven job starts with the blocks' lengths.
type stagedBlocks struct {
	blocks
	lengths int // bytes before the first part
	width   int // elements in a part
	pitch   int // bytes from one part to the next
	staged  int // the steps for which this member has data
}

func (b *stagedBlocks) begin(p *pipeline) int {
	*b = stagedBlocks{blocks: newBlocks(p)}
	job := p.job
	parts, size, longest := mostParts(job), max(1, job.Element.Size), b.longestBlock()
	room := p.ring.stepBytes(longest * size * parts)
	if job.Uneven() {
		b.lengths = roundUp(countBytes*parts, cache.Line)
		room = min(p.ring.slotBytes, threshold.UnevenStep) - b.lengths
	}
	b.width = max(1, (room/parts&^(cache.Line-1))/size)
	if !job.Uneven() {
		b.width = max(1, min(b.width, longest))
	}
	b.pitch = b.width * size
	if aligned := roundUp(b.pitch, cache.Line); b.pitch >= cache.Line && parts*aligned <= room {
		b.pitch = aligned
	}

	steps := max(1, ceilDiv(longest, b.width))
	if job.Src.Len() > 0 || job.Uneven() {
		b.staged = steps
	}
	return steps
}

// longestBlock is the same on all members, unless the job is uneven. Then it is the longest that this one stages.
func (b *stagedBlocks) longestBlock() (longest int) {
	for part := range partsOf(b.job, b.job.Peers.Size) {
		n := outgoing(b.job, b.sync.Me, part).Len()
		if !b.job.Uneven() {
			_, n = b.job.SrcRange(part)
		}
		longest = max(longest, n)
	}
	return longest
}

func (b *stagedBlocks) part(slot []byte, part, n int) buffer.Buffer {
	return b.job.Element.Over(slot[b.lengths+part*b.pitch:], n)
}

func (b *stagedBlocks) offer(step int) error {
	if step < b.staged {
		if err := b.stage(step); err != nil {
			return err
		}
	}
	if step == 0 {
		return nil
	}
	return b.copyRest(b.pitch)
}

func (b *stagedBlocks) stage(step int) error {
	if err := b.ring.claim(b.meeting(step)); err != nil {
		return err
	}
	slot := b.ring.slot(b.sync.Me, b.meeting(step))
	for part := range partsOf(b.job, b.job.Peers.Size) {
		block := outgoing(b.job, b.sync.Me, part)
		if step == 0 && b.lengths > 0 {
			putCount(slot[countBytes*part:], block.Len())
		}
		if data := block.Window(step*b.width, b.width); data.Len() > 0 {
			if err := b.copyWith(cache.Overwrite, b.part(slot, part, data.Len()), data); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *stagedBlocks) take(step int) error {
	job, me, window := b.job, b.sync.Me, span{step * b.width, b.width}
	for member := b.first; member < b.end && step == 0 && b.lengths > 0; member++ {
		if member != me {
			sent := countIn(b.ring.slot(member, b.meeting(0))[countBytes*partFor(job, me):])
			if err := b.checkLength(member, sent, job.DstFor(member-b.first)); err != nil {
				return err
			}
		}
	}
	if job.Collective.Reduces() {
		return b.fold(step, window)
	}
	for member := b.first; member < b.end; member++ {
		if dst := window.of(job.DstFor(member - b.first)); member != me && dst.Len() > 0 {
			if err := b.store(dst, b.part(b.ring.slot(member, b.meeting(step)), partFor(job, me), dst.Len())); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *stagedBlocks) fold(step int, window span) error {
	job, me := b.job, b.sync.Me
	own, dst := job.SrcFor(b.rank), window.of(job.Dst)
	if dst.Len() == 0 {
		return nil
	}
	operand := func(member int) buffer.Buffer {
		if member == me {
			return window.of(own)
		}
		return b.part(b.ring.slot(member, b.meeting(step)), partFor(job, me), dst.Len())
	}
	overwritesOperand := job.InPlace && (me > 1 || job.Dst != own)
	if !overwritesOperand && !b.streams {
		b.budget -= dst.Bytes()
		return b.folder.Fold(job, dst, b.first, b.end, operand)
	}
	result := b.folder.Temporary(0, job, dst.Len())
	return cmp.Or(b.folder.Fold(job, result, b.first, b.end, operand), b.store(dst, result))
}
