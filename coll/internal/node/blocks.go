package node

import (
	"slices"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/failure"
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

// longestBlock is the same on all members, unless the job is negotiated. Then it is the longest that this one sends.
func longestBlock(job *call.Job, me int) (longest int) {
	if job.Uneven() && !job.Negotiated() {
		return slices.MaxFunc(job.Dsts, func(a, b buffer.Buffer) int { return a.Len() - b.Len() }).Len()
	}
	for part := range partsOf(job, job.Peers.Size) {
		n := outgoing(job, me, part).Len()
		if !job.Uneven() {
			_, n = job.SrcRange(part)
		}
		longest = max(longest, n)
	}
	return longest
}

// partFor returns which part of a peer's src is for a member.
func partFor(job *call.Job, member int) int {
	if job.Collective.Scatters() {
		return member - job.Local.First
	}
	return 0
}

// outgoing returns a part of a member's own src, or nothing if no other member reads it.
func outgoing(job *call.Job, me, part int) buffer.Buffer {
	keeps := job.Collective.Scatters() && job.Peers.First+part == me || job.Collective.ToRoot() && job.Root == me
	if keeps || job.Collective.FromRoot() && job.Root != me {
		return buffer.Buffer{}
	}
	return job.SrcFor(part)
}

// blocks is what a member receives.
type blocks struct {
	*pipeline
	rank       int // in its group
	first, end int // the members that it receives from
}

func newBlocks(p *pipeline) blocks {
	b := blocks{pipeline: p, rank: p.sync.Me - p.job.Local.First}
	b.first, b.end = p.job.Sources(p.sync.Me)
	p.rest.dst, p.rest.src = p.job.OwnBlock(p.sync.Me)
	return b
}

// checkLength compares what a member sends with the room for it.
func (c *Comm) checkLength(member, sent int, room buffer.Buffer) error {
	if sent != room.Len() {
		return &failure.Mismatch{Member: c.sync.InContext(member), Sent: sent, Expected: room.Len()}
	}
	return nil
}
