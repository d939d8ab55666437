package progress

import (
	"context"
	"fmt"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/fault"
)

// A Batch is transfers that one goroutine begins and then waits for together.
// It reuses their memory.
type Batch struct {
	Context *Context
	// Anyone is the range of members that a receive from Any may hear from.
	Anyone [2]int

	transfers []*Transfer
	open      int // so many of them are in use
	settled   int // and so many of those are known to be complete
}

func (b *Batch) next(member int, e Envelope, data buffer.Buffer) *Transfer {
	if b.open == len(b.transfers) {
		b.transfers = append(b.transfers, new(Transfer))
	}
	t := b.transfers[b.open]
	b.open++
	e.Len = data.Len()
	t.Envelope, t.Buffer, t.box, t.member = e, data, b.Context, member
	t.state.Store(waiting)
	return t
}

// Send begins a send. It fills in the envelope's From and Len.
func (b *Batch) Send(member int, e Envelope, data buffer.Buffer, confirm bool) {
	t := b.next(member, e, data)
	t.isSend, t.From, t.To, t.Confirm = true, b.Context.endpoint.Rank, b.Context.members[member], confirm
	b.Context.endpoint.Network.Send(t)
}

// Recv begins a receive from a member, or from Any. The transfer's Got holds until the batch is used again.
func (b *Batch) Recv(member int, e Envelope, room buffer.Buffer) *Transfer {
	t := b.next(member, e, room)
	if t.isSend, t.From = false, Any; member != Any {
		t.From = b.Context.members[member].Rank
	}
	b.Context.receive(t)
	return t
}

// Wait waits for all the transfers. If it fails, Cancel must follow.
func (b *Batch) Wait(ctx context.Context) error {
	if err := b.Context.Wait(ctx, (*batchCondition)(b)); err != nil {
		return err
	}
	for _, t := range b.transfers[b.settled:b.open] {
		if t.state.Load() == unfit {
			return t.explain()
		}
	}
	b.Cancel()
	return nil
}

// Cancel empties the batch, and returns once nobody will touch its buffers.
// It reports whether that leaves no message half delivered or lost.
func (b *Batch) Cancel() (clean bool) {
	clean = true
	for _, t := range b.transfers[:b.open] {
		clean = t.cancel() && clean
		t.Buffer = buffer.Buffer{}
	}
	b.open, b.settled = 0, 0
	return clean
}

// explain says how a message did not fit its receive.
func (t *Transfer) explain() error {
	me, sender := t.box.endpoint.Rank, t.Got.From
	describe := func(format string, args ...any) text { return text(fmt.Sprintf(format, args...)) }
	switch {
	case t.Tag == CollectiveTag && t.Got.Hash != t.Hash:
		return t.box.Mismatch(t.member)
	case t.Tag == CollectiveTag:
		return t.box.LengthMismatch(t.member, t.Got.Total, t.Total)
	case t.Got.Hash != t.Hash:
		return Disagreement(sender, describe("Send of %d elements of another type, tag %d", t.Got.Len, t.Got.Tag), me, describe("Recv of %s", t.Buffer.Type()))
	}
	return Disagreement(sender, describe("Send of %d %s, tag %d", t.Got.Len, t.Buffer.Type(), t.Got.Tag), me, describe("Recv of at most %d", t.Len))
}

// LengthMismatch explains a block from a member that has another length than the running call expects.
func (b *Context) LengthMismatch(member, sent, expected int) *fault.Fault {
	b.mu.Lock()
	defer b.mu.Unlock()
	running, me, sender := &b.history.newest().Signature, b.endpoint.Rank, b.members[member].Rank
	return Disagreement(sender, text(fmt.Sprintf("%v, sending %d elements to rank %d", running, sent, me)),
		me, text(fmt.Sprintf("%v, expecting %d from rank %d", running, expected, sender)))
}

// A batchCondition is met when all transfers are complete, or one is unfit.
type batchCondition Batch

func (b *batchCondition) Met() bool {
	for b.settled < b.open && b.transfers[b.settled].state.Load() == complete {
		b.settled++
	}
	for _, t := range b.transfers[b.settled:b.open] {
		if t.state.Load() == unfit {
			return true
		}
	}
	return b.settled == b.open
}

func (b *batchCondition) Awaited(a *Awaited) {
	for _, t := range b.transfers[b.settled:b.open] {
		switch a.Collective = t.Tag == CollectiveTag; {
		case t.state.Load() >= complete:
		case t.member == Any:
			a.AnyOf = b.Anyone
		default:
			a.Members = append(a.Members, t.member)
		}
	}
}

func (*batchCondition) Asleep(bool) {}
