package node

import (
	"cmp"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/internal/threshold"
)

// stagedBlocks moves blocks between processes. A step is a window of every block, and a
// slot has a part for each. The first slot of an uneven job starts with the blocks' lengths.
type stagedBlocks struct {
	blocks
	width     int // elements in a part
	lengths   int // bytes before the first part
	pitch     int // bytes from one part to the next
	stepBytes int
	staged    int  // the steps for which this member has data
	brief     bool // one short step, in one direction
}

func (b *stagedBlocks) begin(p *pipeline) int {
	b.blocks = newBlocks(p)
	job := p.job
	parts, size := mostParts(job), max(1, job.Element.Size)
	longest := b.longestBlock()
	room := p.ring.stepBytes(longest * size * parts)
	b.lengths = 0
	if job.Uneven() {
		b.lengths = roundUp(countBytes*parts, cache.Line)
		room = min(p.ring.slotBytes, threshold.UnevenStep) - b.lengths
	}
	b.pitch = room / parts
	if b.pitch >= max(size, apart)+apart {
		b.pitch -= b.pitch % apart
	}
	b.width = b.pitch / size
	b.pitch = b.alignedPitch(longest)
	b.stepBytes = b.lengths + parts*b.pitch

	steps := max(1, ceilDiv(longest, b.width))
	b.staged = steps
	if job.Src.Len() == 0 && len(job.Srcs) == 0 && !job.Uneven() {
		b.staged = 0
	}
	b.brief = job.Collective.OneWay() && steps == 1 && longest*size < threshold.Brief
	return steps
}

// alignedPitch packs the parts of an even job that are shorter than a step. Those of a cache line or more start on one.
func (b *stagedBlocks) alignedPitch(longest int) int {
	size := b.job.Element.Size
	bytes := b.width * size
	if !b.job.Uneven() {
		bytes = min(b.width, longest) * size
	}
	if aligned := roundUp(bytes, cache.Line); bytes >= cache.Line && aligned <= b.pitch {
		return aligned
	}
	return bytes
}

// longestBlock is the same on all members, unless the job is uneven. Then it is the longest that this one stages.
func (b *stagedBlocks) longestBlock() (longest int) {
	for part := range partsOf(b.job, b.job.Peers.Size) {
		n := outgoing(b.job, b.sync.me, part).Len()
		if !b.job.Uneven() {
			_, n = b.job.SrcRange(part)
		}
		longest = max(longest, n)
	}
	return longest
}

func (b *stagedBlocks) slot(member, step int) []byte {
	return b.ring.slot(member, b.meeting(step), b.stepBytes)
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
	if b.brief && step == 1 {
		b.claimNextSlot()
	}
	return b.copyRest(b.pitch)
}

func (b *stagedBlocks) stage(step int) error {
	if err := b.ring.claim(b.meeting(step)); err != nil {
		return err
	}
	write := cache.Overwrite
	if b.brief {
		write = cache.Refill
	} else if b.streams {
		write = cache.Receive
	}
	slot := b.slot(b.sync.me, step)
	for part := range partsOf(b.job, b.job.Peers.Size) {
		block := outgoing(b.job, b.sync.me, part)
		if step == 0 && b.lengths > 0 {
			putCount(slot[countBytes*part:], block.Len())
		}
		if data := block.Window(step*b.width, b.width); data.Len() > 0 {
			if err := b.copyWith(write, b.part(slot, part, data.Len()), data); err != nil {
				return err
			}
		}
	}
	return nil
}

// claimNextSlot starts fetching the lines that this member would write if the call came again.
func (b *stagedBlocks) claimNextSlot() {
	slot := b.slot(b.sync.me, 1)
	for part := range partsOf(b.job, b.job.Peers.Size) {
		if n := outgoing(b.job, b.sync.me, part).Len(); n > 0 {
			cache.WillWrite(slot[:b.lengths])
			cache.WillWrite(b.part(slot, part, n).Memory())
		}
	}
}

func (b *stagedBlocks) take(step int) error {
	job, me, window := b.job, b.sync.me, span{step * b.width, b.width}
	for member := b.first; member < b.end && step == 0 && b.lengths > 0; member++ {
		if member != me {
			sent := countIn(b.slot(member, 0)[countBytes*partFor(job, me):])
			if err := b.sync.checkLength(member, sent, job.DstFor(member-b.first)); err != nil {
				return err
			}
		}
	}
	if job.Collective.Reduces() {
		return b.fold(step, window)
	}
	for member := b.first; member < b.end; member++ {
		if dst := window.of(job.DstFor(member - b.first)); member != me && dst.Len() > 0 {
			if err := b.store(dst, b.part(b.slot(member, step), partFor(job, me), dst.Len())); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *stagedBlocks) fold(step int, window span) error {
	job, me := b.job, b.sync.me
	own, dst := job.SrcFor(b.rank), window.of(job.Dst)
	if dst.Len() == 0 {
		return nil
	}
	operand := func(member int) buffer.Buffer {
		if member == me {
			return window.of(own)
		}
		return b.part(b.slot(member, step), partFor(job, me), dst.Len())
	}
	overwritesOperand := job.InPlace && (me > 1 || job.Dst != own)
	if !overwritesOperand && !b.streams {
		b.budget -= dst.Bytes()
		return b.folder.fold(job, dst, b.first, b.end, operand)
	}
	result := b.folder.temporary(0, job, dst.Len())
	return cmp.Or(b.folder.fold(job, result, b.first, b.end, operand), b.store(dst, result))
}
