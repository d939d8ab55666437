package node

import (
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/internal/threshold"
)

// Where data moves in blocks, each member fetches those that are meant for it, and copies or folds them into
// its dst. Every block has a length of its own, which the receiver checks unless the signature hash covers it.

// partsOf returns how many parts a src has, each for a peer of its own or else one for all.
func partsOf(job *call.Job, peers int) int {
	if job.Collective.Scatters() {
		return peers
	}
	return 1
}

// mostParts is the same in both groups of an intercommunicator, so that they cut alike.
func mostParts(job *call.Job) int { return partsOf(job, max(job.Local.Size, job.Peers.Size)) }

// blocks is what a member receives.
type blocks struct {
	*pipeline
	rank       int // in its group
	first, end int // the members that it receives from
	ownCopied  int // elements of the block that it sends itself
	ownLen     int // 0 if that is an operand
}

func newBlocks(p *pipeline) blocks {
	job, me := p.job, p.sync.me
	b := blocks{pipeline: p, rank: me - job.Local.First}
	b.first, b.end = job.Sources(me)
	if b.first <= me && me < b.end && !job.Collective.Reduces() {
		if dst := job.DstFor(me - b.first); dst != job.SrcFor(b.rank) {
			b.ownLen = dst.Len()
		}
	}
	return b
}

// copyOwn copies up to n more elements of the member's own block. That takes no meeting, so it fills the time before one.
func (b *blocks) copyOwn(n int) error {
	next := span{b.ownCopied, min(n, b.ownLen-b.ownCopied)}
	if next.n == 0 {
		return nil
	}
	b.ownCopied = next.end()
	return b.store(next.of(b.job.DstFor(b.sync.me-b.first)), next.of(b.job.SrcFor(b.rank)))
}

// sliceLen returns the elements that a member works on before it lets others have a turn.
func (b *blocks) sliceLen() int { return max(1, threshold.Slice/max(1, b.job.Element.Size)) }

// finish copies what is left of the member's own block, however long that is.
func (b *blocks) finish() error {
	for b.ownCopied < b.ownLen {
		if b.budget <= 0 {
			return progress.Preempted
		}
		if err := b.copyOwn(b.sliceLen()); err != nil {
			return err
		}
	}
	return nil
}

// checkLength compares what a member sends with the room for it.
func (b *blocks) checkLength(member, sent int) error {
	if expected := b.job.DstFor(member - b.first).Len(); sent != expected {
		return &failure.Mismatch{Member: b.sync.inContext(member), Sent: sent, Expected: expected}
	}
	return nil
}
