package progress

import (
	"cmp"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/match"
)

// A Batch is the transfers of a collective. Each lane begins some, and then waits for them
// together. It reuses their memory. Its exported methods take the lock.
type Batch struct {
	context *Context
	lanes   [match.Lanes]lane
	used    int // by all lanes
}

type lane struct {
	transfers []*Transfer
	used      int
	pending   int
	awaited   bool // its last Wait has paused
	context   *Context
}

func (b *Batch) next(index, member int, e match.Envelope, data buffer.Buffer) *Transfer {
	l := &b.lanes[index]
	l.context = b.context
	if l.used == len(l.transfers) {
		l.transfers = append(l.transfers, &Transfer{Context: b.context, owner: l})
	}
	t := l.transfers[l.used]
	b.used++
	l.used++
	l.pending++
	e.Tag, e.Len = cmp.Or(e.Tag, match.CollectiveTag-index), data.Len()
	t.Envelope, t.Buffer, t.member = e, data, member
	return t
}

// Send begins a send. It fills in the envelope's From and Len, and the lane's Tag unless it has one.
func (b *Batch) Send(lane, member int, e match.Envelope, data buffer.Buffer, synchronous bool) {
	c := b.context
	c.engine.Lock()
	t := b.next(lane, member, e, data)
	t.From, t.To, t.Synchronous, t.Duplex = c.engine.Rank, c.Members()[member], synchronous, b.lanes[lane].used > 1
	t.Deferrable = c.engine.open > manyOps
	if !synchronous && c.engine.Network.Inject(t) {
		t.Complete()
	} else {
		c.send(t)
	}
	c.engine.Unlock()
}

// Recv begins a receive.
func (b *Batch) Recv(lane, member int, e match.Envelope, into buffer.Buffer) {
	c := b.context
	c.engine.Lock()
	e.From = c.rankOf(member)
	c.receive(b.next(lane, member, e, into))
	c.engine.Unlock()
}

// RecvAny begins a receive from any member, of any length. room provides the buffer, with the lock held.
func (b *Batch) RecvAny(lane int, e match.Envelope, room func(member, n int) buffer.Buffer) {
	c := b.context
	c.engine.Lock()
	e.From = match.Any
	t := b.next(lane, match.Any, e, buffer.Buffer{})
	t.Grow = func(n int) buffer.Buffer { return room(c.MemberOf(t.Got.From), n) }
	c.receive(t)
	c.engine.Unlock()
}

// Withdraw completes the receives of a lane that have not matched.
func (b *Batch) Withdraw(lane int) {
	c, l := b.context, &b.lanes[lane]
	c.engine.Lock()
	defer c.engine.Unlock()
	for _, t := range l.transfers[:l.used] {
		if t.state == posted {
			c.posted.Remove(&t.place)
			t.Complete()
		}
	}
}

// Wait empties a lane if all its transfers are complete. Otherwise it returns OnTransfers.
func (b *Batch) Wait(lane int) error {
	e, l := b.context.engine, &b.lanes[lane]
	e.Lock()
	defer e.Unlock()
	l.awaited = l.pending > 0
	if l.awaited {
		return OnTransfers
	}
	b.used -= l.used
	l.reset()
	return nil
}

func (l *lane) completed() {
	l.pending--
	if l.pending == 0 && l.awaited {
		if c := l.context.current; c != nil && c.isWaiting() {
			c.makeRunnable()
			if c.engine.open == 1 {
				c.engine.drained++
			}
		}
	}
}

// ready reports whether a Wait that has paused would now succeed.
func (b *Batch) ready() bool {
	for i := 0; i < len(b.lanes) && b.used > 0; i++ {
		if l := &b.lanes[i]; l.awaited && l.pending == 0 {
			return true
		}
	}
	return false
}

// reset lets go of the transfers, in whatever state they are.
func (b *Batch) reset() {
	for i := range b.lanes {
		b.lanes[i].reset()
	}
	b.used = 0
}

func (l *lane) reset() {
	for _, t := range l.transfers[:l.used] {
		switch {
		case t.state == posted:
			l.context.posted.Remove(&t.place)
		case t.state == moving && t.Source != nil:
			t.Source.Abandon()
		case t.state == moving:
			t.Sink.Withdraw()
		}
		t.state, t.Buffer, t.Source, t.Sink, t.Grow = unused, buffer.Buffer{}, nil, nil, nil
	}
	l.used, l.pending, l.awaited = 0, 0, false
}

func (b *Batch) all(yield func(*Transfer) bool) {
	for i := 0; i < len(b.lanes) && b.used > 0; i++ {
		for _, t := range b.lanes[i].transfers[:b.lanes[i].used] {
			if !yield(t) {
				return
			}
		}
	}
}

// mismatch describes a message that did not fit, or returns nil.
func (b *Batch) mismatch() *failure.Mismatch {
	for t := range b.all {
		switch {
		case t.state != unfit:
		case t.Got.Hash != t.Hash:
			return &failure.Mismatch{Member: t.peer()}
		case t.Tag == match.NeighborTag:
			return &failure.Mismatch{Member: t.member, Sent: t.Got.Len, Expected: t.Len, Reshaped: t.Got.Total != t.Total}
		default:
			return &failure.Mismatch{Member: t.member, Sent: t.Got.Total, Expected: t.Total}
		}
	}
	return nil
}

// awaited appends the members whose transfers are not complete.
func (b *Batch) awaited(members []int) []int {
	for t := range b.all {
		if t.state != complete && t.peer() != match.Any {
			members = append(members, t.peer())
		}
	}
	return members
}

// peer returns the member at the other end, or match.Any if a receive has yet to find one.
func (t *Transfer) peer() int {
	if t.member == match.Any && t.state != posted {
		return t.Context.MemberOf(t.Got.From)
	}
	return t.member
}

// unsent returns a member that has ended a neighbour exchange without sending what this rank waits for.
func (b *Batch) unsent() *failure.Mismatch {
	for t := range b.all {
		if t.state == posted && t.Tag == match.NeighborTag && b.context.HasEnded(t.From) {
			return &failure.Mismatch{Member: t.member, Sent: failure.Nothing, Expected: t.Len}
		}
	}
	return nil
}
