// Package neighbor runs the collectives in which a rank talks to a few others only.
// Their messages have tags of their own, so they match neither the user's nor a schedule's.
package neighbor

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/progress"
)

// A Block is one message to or from a member.
type Block struct {
	Member int
	Data   buffer.Buffer
	// Shape is a checksum of how its elements are arranged, which both ends must agree on. It may be 0.
	Shape int
}

// An Exchange moves blocks whose lengths both ends know. Those between two members match in order.
type Exchange struct {
	Batch           *progress.Batch
	Receives, Sends []Block
	posted          bool
}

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
