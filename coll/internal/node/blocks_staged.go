package node

import (
	"cmp"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// stagedBlocks moves blocks between processes. A step is a window of every block, and a
// slot has a part for each. The first slot of a negotiated job starts with the blocks' lengths.
type stagedBlocks struct {
	blocks
	blocksPlan
}

// A blocksPlan is how a job is cut.
type blocksPlan struct {
	lengths int  // bytes before the first part
	width   int  // elements in a part
	pitch   int  // bytes from one part to the next
	steps   int  // that this member needs
	trades  bool // see slot
}

func (c *Comm) planBlocks(job *call.Job) (b blocksPlan) {
	parts, size, longest := mostParts(job), max(1, job.Element.Size), longestBlock(job, c.sync.Me)
	room := c.ring.stepBytes(longest * size * parts)
	if job.Negotiated() {
		b.lengths = roundUp(countBytes*parts, cache.Line)
		room = min(c.ring.slotBytes, threshold.UnevenStep) - b.lengths
	}
	b.width = max(1, (room/parts&^(cache.Line-1))/size)
	if !job.Negotiated() {
		b.width = max(1, min(b.width, longest))
	}
	b.pitch = b.width * size
	if aligned := roundUp(b.pitch, cache.Line); b.pitch >= cache.Line && parts*aligned <= room {
		b.pitch = aligned
	}
	if c.sync.Members == 2 { // each stages one part
		b.pitch = 0
	}
	b.steps = max(1, ceilDiv(longest, b.width))
	b.trades = c.segment.kept && !job.Collective.OneWay()
	return b
}

func (b *stagedBlocks) begin(p *pipeline) int {
	b.blocks, b.blocksPlan = newBlocks(p), p.plan.blocks
	return b.steps
}

// slot returns where a member stages a step. A core can write a line that it has just read at once, whereas one that it
// wrote last must first come back from its reader. So two members that both send trade their rings with every lap.
func (b *stagedBlocks) slot(member, step int) []byte {
	number := b.meeting(step)
	if b.trades && number&b.ring.slots != 0 {
		member = 1 - member
	}
	return b.ring.slot(member, number)
}

func (b *stagedBlocks) part(slot []byte, part, n int) buffer.Buffer {
	return b.job.Element.Over(slot[b.lengths+part*b.pitch:], n)
}

func (b *stagedBlocks) offer(step int) error {
	if step < b.steps && (b.job.Src.Len() > 0 || b.job.Uneven()) {
		if err := b.stage(step); err != nil {
			return err
		}
	}
	if step == 0 {
		return nil
	}
	return b.copyRest(b.width * b.job.Element.Size)
}

func (b *stagedBlocks) stage(step int) error {
	if err := b.ring.claim(b.meeting(step)); err != nil {
		return err
	}
	slot, write := b.slot(b.sync.Me, step), cache.Overwrite
	if b.trades {
		write = cache.Refill
	}
	for part := range partsOf(b.job, b.job.Peers.Size) {
		block := outgoing(b.job, b.sync.Me, part)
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

func (b *stagedBlocks) take(step int) error {
	job, me, window := b.job, b.sync.Me, span{step * b.width, b.width}
	for member := b.first; member < b.end && step == 0 && b.lengths > 0; member++ {
		if member != me {
			sent := countIn(b.slot(member, 0)[countBytes*partFor(job, me):])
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
			if err := b.store(dst, b.part(b.slot(member, step), partFor(job, me), dst.Len())); err != nil {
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
		return b.part(b.slot(member, step), partFor(job, me), dst.Len())
	}
	overwritesOperand := job.InPlace && (me > 1 || job.Dst != own)
	if !overwritesOperand && !b.plan.streams {
		b.budget -= dst.Bytes()
		return b.folder.Fold(job, dst, b.first, b.end, operand)
	}
	result := b.folder.Temporary(0, job, dst.Len())
	return cmp.Or(b.folder.Fold(job, result, b.first, b.end, operand), b.store(dst, result))
}
