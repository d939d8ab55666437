// Package neighbor runs the collectives in which a rank talks to a few others only.
// Their messages have tags of their own, so they match neither the user's nor a schedule's.
package neighbor

import (
	"maps"
	"slices"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/progress"
)

// A Block is one message to or from a member.
type Block struct {
	Member int
	Data   buffer.Buffer
	// Shape is a checksum of how its elements are arranged, or of how many blocks there are, which both ends must agree on. It may be 0.
	Shape int
}

// An Exchange moves blocks whose lengths both ends know. Those between two members match in order.
type Exchange struct {
	Batch           *progress.Batch
	Receives, Sends []Block
	posted          bool
}

// NewExchange returns an exchange in which no block goes unnoticed. Each message carries how many blocks its
// sender has for the receiver, and expects from it. Where blocks go only one way, an empty message goes
// the other, at the same time. So a member hears from all that it names, and compares their counts with its own.
func NewExchange(batch *progress.Batch, e *buffer.Element, receives, sends []Block) *Exchange {
	in, out := countByMember(receives), countByMember(sends)
	return &Exchange{Batch: batch, Receives: withCounts(receives, e, in, out), Sends: withCounts(sends, e, out, in)}
}

func countByMember(blocks []Block) map[int]int {
	counts := map[int]int{}
	for _, b := range blocks {
		counts[b.Member]++
	}
	return counts
}

// withCounts sets the Shape of one direction's blocks, and adds an empty block for each member that has none.
// along and against are the counts of blocks by member, in this direction and in the opposite one.
func withCounts(blocks []Block, e *buffer.Element, along, against map[int]int) []Block {
	for _, member := range slices.Sorted(maps.Keys(against)) {
		if along[member] == 0 {
			blocks = append(blocks, Block{Member: member, Data: e.Over(nil, 0)})
		}
	}
	for i, b := range blocks {
		blocks[i].Shape = shapeOf(call.Mix(call.Mix(0, uint64(along[b.Member])), uint64(against[b.Member])))
	}
	return blocks
}

// shapeOf cuts a checksum to 31 bits, which keep a header short.
func shapeOf(checksum uint64) int { return int(checksum >> 33) }

func (b *Block) envelope(job *call.Job) match.Envelope {
	return match.Envelope{Tag: match.NeighborTag, Hash: job.Hash(), Total: b.Shape}
}

// Advance begins the exchange, or goes on with it. It returns a progress.Pause until that has ended.
func (x *Exchange) Advance(job *call.Job, _ progress.Effort) error {
	if !x.posted {
		x.post(job)
	}
	return x.wait()
}

func (x *Exchange) post(job *call.Job) {
	x.posted = true
	for i := range x.Receives {
		b := &x.Receives[i]
		x.Batch.Recv(0, b.Member, b.envelope(job), b.Data)
	}
	for i := range x.Sends {
		b := &x.Sends[i]
		x.Batch.Send(0, b.Member, b.envelope(job), b.Data, false)
	}
}

func (x *Exchange) wait() error {
	err := x.Batch.Wait(0)
	x.posted = err != nil
	return err
}

// Bytes returns how much x sends.
func (x *Exchange) Bytes() int { return bytesOf(x.Sends) }

func bytesOf(blocks []Block) (bytes int) {
	for _, b := range blocks {
		bytes += b.Data.Bytes()
	}
	return bytes
}
