package progress

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/match"
)

// A Batch is the transfers that a collective begins and then waits for together.
// It reuses their memory. Its exported methods take the lock.
type Batch struct {
	context   *Context
	transfers []*Transfer
	used      int
	pending   int
}

func (b *Batch) next(member int, e match.Envelope, data buffer.Buffer) *Transfer {
	if b.used == len(b.transfers) {
		b.transfers = append(b.transfers, &Transfer{Context: b.context, owner: b})
	}
	t := b.transfers[b.used]
	b.used++
	b.pending++
	e.Len = data.Len()
	t.Envelope, t.Buffer, t.member = e, data, member
	return t
}

// Send begins a send. It fills in the envelope's From and Len.
func (b *Batch) Send(member int, e match.Envelope, data buffer.Buffer, synchronous bool) {
	c := b.context
	c.engine.Lock()
	t := b.next(member, e, data)
	t.From, t.To, t.Synchronous, t.Duplex = c.engine.Rank, c.Members()[member], synchronous, b.pending > 1
	if !synchronous && c.engine.Network.Inject(c, t.To, &t.Envelope, data, false) {
		t.Complete()
	} else {
		c.send(t)
	}
	c.engine.Unlock()
}

// Recv begins a receive.
func (b *Batch) Recv(member int, e match.Envelope, into buffer.Buffer) {
	c := b.context
	c.engine.Lock()
	e.From = c.rankOf(member)
	c.receive(b.next(member, e, into))
	c.engine.Unlock()
}

// Wait empties the batch if all its transfers are complete. Otherwise it returns OnTransfers.
func (b *Batch) Wait() error {
	e := b.context.engine
	e.Lock()
	defer e.Unlock()
	if b.pending > 0 {
		return OnTransfers
	}
	b.reset()
	return nil
}

func (b *Batch) completed() {
	if b.pending--; b.pending == 0 {
		if c := b.context.current; c != nil && c.state == onTransfers {
			if c.makeRunnable(); c.engine.open == 1 {
				c.engine.drained++
			}
		}
	}
}

// reset lets go of the transfers, in whatever state they are.
func (b *Batch) reset() {
	c := b.context
	for _, t := range b.transfers[:b.used] {
		switch {
		case t.state == posted:
			c.posted.Remove(&t.place)
		case t.state == moving && t.Source != nil:
			t.Source.Abandon()
		case t.state == moving:
			t.Sink.Withdraw()
		}
		t.state, t.Buffer, t.Source, t.Sink = unused, buffer.Buffer{}, nil, nil
	}
	b.used, b.pending = 0, 0
}

// mismatch describes a message that did not fit, or returns nil.
func (b *Batch) mismatch() *failure.Mismatch {
	for _, t := range b.transfers[:b.used] {
		switch {
		case t.state != unfit:
		case t.Got.Hash != t.Hash:
			return &failure.Mismatch{Member: t.member}
		default:
			return &failure.Mismatch{Member: t.member, Sent: t.Got.Total, Expected: t.Total}
		}
	}
	return nil
}

// awaited appends the members whose transfers are not complete.
func (b *Batch) awaited(members []int) []int {
	for _, t := range b.transfers[:b.used] {
		if t.state != complete {
			members = append(members, t.member)
		}
	}
	return members
}
