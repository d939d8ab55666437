package progress

import (
	"context"
	"fmt"
	"time"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/match"
)

// stallTime is how long a receive that was cancelled too late waits for more of its message.
const stallTime = time.Second

var noMessage = Status{Source: ProcNull, Tag: match.Any}

// Arguments are those of a point-to-point call, checked. Peers count from the
// context's FirstPeer. A half that the call lacks has ProcNull for a peer.
type Arguments struct {
	Name, Label   string
	Call          string          // the Name without the Label, if there is one
	Element       *buffer.Element // nil for a probe
	Dst, Src      buffer.Buffer
	From, To, Tag int
	Receives      bool // it has a Status, even if From is ProcNull
	InPlace       bool
	Synchronous   bool
	Grow          func(n int) buffer.Buffer // see Transfer
}

// An Exchange is a send, a receive or both, or else a probe.
type Exchange struct {
	Op
	Arguments
	recv, send Transfer
	bytes      int // of the longer buffer
	pending    int
	saved      *buffer.Scratch // Src, if Dst is the same memory
	inquiries  int             // into a receive from any source
	sent       *Request        // see sentRequest

	// Of a receive that has been cancelled, but goes on:
	cause     error
	moved     int
	stalledAt time.Duration
}

// InitExchange prepares x for runs on c.
func (c *Context) InitExchange(x *Exchange, a *Arguments) {
	x.engine, x.context, x.kind, x.Arguments = c.engine, c, x, *a
	x.Op.Label = a.Label
	x.bytes = max(a.Dst.Bytes(), a.Src.Bytes())
	if a.From != ProcNull {
		t := &x.recv
		t.owner, t.Context = x, c
		t.From, t.Tag = c.peerRank(a.From), a.Tag
		t.Buffer, t.Grow = a.Dst, a.Grow
		if a.Element != nil {
			t.Hash = a.Element.Shape
		}
	}
	if a.To != ProcNull {
		t := &x.send
		t.initSend(c, a.Element, a.Src, a.To, a.Tag)
		t.owner, t.Synchronous = x, a.Synchronous
	}
}

// Exchange makes a blocking call.
func (c *Context) Exchange(ctx context.Context, a *Arguments) (Status, error) {
	c.engine.Lock()
	defer c.engine.Unlock()
	return c.exchange(ctx, a)
}

func (c *Context) exchange(ctx context.Context, a *Arguments) (Status, error) {
	e := c.engine
	var x *Exchange
	if last := len(e.exchanges) - 1; last >= 0 {
		x, e.exchanges = e.exchanges[last], e.exchanges[:last]
	} else {
		x = new(Exchange)
	}
	c.InitExchange(x, a)
	status, err := x.run(ctx)
	x.Dst, x.recv.Buffer, x.Src, x.send.Buffer = buffer.Buffer{}, buffer.Buffer{}, buffer.Buffer{}, buffer.Buffer{}
	x.Grow, x.recv.Grow = nil, nil
	e.exchanges = append(e.exchanges, x)
	return status, err
}

func (x *Exchange) sendsOnly() bool { return x.From == ProcNull && x.To != ProcNull }

func (x *Exchange) begin() {
	c := x.context
	x.send.Deferrable, x.send.Duplex = x.owner == nil, x.owner == nil || x.From != ProcNull
	if x.sendsOnly() && x.send.inject() {
		x.status = noMessage
		x.finish(nil)
		return
	}
	if f := c.Revoked(); f != nil {
		x.finishWith(f)
		return
	}
	if x.To != ProcNull {
		if f := x.receiverGone(); f != nil {
			x.finishWith(f)
			return
		}
	}
	if x.From == match.Any && c.Troubled() {
		x.engine.Network.Poll(false) // a message that is here counts for more than a death
	}
	x.pending = 1 // so that a half that completes at once does not end x
	if x.InPlace {
		x.saved = buffer.Borrow(x.Src.Bytes())
		x.send.Buffer = x.Src.PackInto(x.saved.Bytes)
	}
	if x.From != ProcNull {
		x.pending++
		if x.Element == nil {
			c.probe(&x.recv)
		} else {
			c.receive(&x.recv)
		}
	}
	if x.To != ProcNull && (x.From == ProcNull || !x.send.inject()) {
		x.pending++
		c.send(&x.send)
	}
	x.completed()
	if !x.active {
		return
	}
	if x.engine.Observer != nil {
		x.timeWait()
	}
	x.open(x.bytes)
	if c.Troubled() {
		x.failIfHopeless()
	}
}

// receiverGone returns why a send would be lost, or nil.
func (x *Exchange) receiverGone() *fault.Fault {
	c := x.context
	member := c.FirstPeer + x.To
	if c.Troubled() {
		if f := c.Gone(c.rankOf(member)); f != nil {
			return f
		}
	}
	if c.Shared.HasClosed(member) {
		return c.Left(c.rankOf(member))
	}
	return nil
}

func (x *Exchange) completed() {
	x.pending--
	if x.pending > 0 {
		return
	}
	x.status = noMessage
	if x.From != ProcNull {
		x.status = x.context.statusOf(&x.recv.Got, x.From)
	}
	x.release()
	x.finish(nil)
}

func (c *Context) statusOf(e *match.Envelope, from int) Status {
	if from == match.Any {
		from = c.MemberOf(e.From) - c.FirstPeer
	}
	return Status{from, e.Tag, e.Len}
}

func (x *Exchange) release() {
	x.recv.state, x.send.state, x.inquiries = unused, unused, 0
	if x.saved != nil {
		x.saved.Return()
		x.saved, x.send.Buffer = nil, x.Src
	}
}

// awaited returns the ranks that x waits for, and whether any peer would do.
func (x *Exchange) awaited() (ranks []int, anyPeer bool) {
	switch t := &x.recv; {
	case t.state == moving:
		ranks = append(ranks, t.Got.From)
	case t.state == posted && t.From == match.Any:
		anyPeer = true
	case t.state == posted:
		ranks = append(ranks, t.From)
	}
	if x.send.state == moving {
		ranks = append(ranks, x.send.To.Rank)
	}
	return ranks, anyPeer
}

func (x *Exchange) trouble() error {
	c := x.context
	if x.recv.state == unfit {
		return x.mismatch()
	}
	if f := c.Revoked(); f != nil {
		return f
	}
	ranks, anyPeer := x.awaited()
	for _, rank := range ranks {
		if f := c.Gone(rank); f != nil {
			return f
		}
	}
	if anyPeer {
		if f := c.Wildcard.NobodyLeft(); f != nil {
			return f
		}
		if x.inquiries > 0 {
			c.Wildcard.KeepWitness(x.inquiries > 1)
		}
	}
	return nil
}

func (x *Exchange) mismatch() *fault.Fault {
	me, got := x.engine.Rank, &x.recv.Got
	if got.Hash != x.recv.Hash {
		return failure.Disagreement(got.From, fmt.Sprintf("Send of %d elements of another type, tag %d", got.Len, got.Tag), me, "Recv of "+x.Element.Name)
	}
	return failure.Disagreement(got.From, fmt.Sprintf("Send of %d %s, tag %d", got.Len, x.Element.Name, got.Tag), me, fmt.Sprint("Recv of at most ", x.recv.Buffer.Len()))
}

// cancel lets a receive that has matched finish, since its message would be lost.
func (x *Exchange) cancel(cause error) {
	if err := x.trouble(); err != nil {
		x.fail(err)
		return
	}
	if x.recv.state == moving && x.send.state != moving {
		x.cause, x.moved, x.stalledAt = cause, x.recv.Moved, clock()
		x.engine.supervise(&x.Op, x.stalledAt+failure.FirstInquiry)
		return
	}
	x.giveUp(cause)
}

func (x *Exchange) giveUp(cause error) {
	ranks, _ := x.awaited()
	x.fail(&failure.GaveUp{Cause: cause, Awaited: ranks})
}

// fail revokes the communicator if a message is lost or half delivered.
func (x *Exchange) fail(err error) {
	c := x.context
	f, loses := c.Blame(x.Name, err, x.hint()), x.recv.state > posted
	switch t := &x.recv; {
	case t.state == posted && x.Element == nil:
		c.probes.Remove(&t.place)
	case t.state == posted:
		c.posted.Remove(&t.place)
	case t.state == moving:
		t.Source.Abandon()
		t.Source = nil
	}
	if x.send.state == moving {
		x.send.Sink.Withdraw()
		x.send.Sink = nil
		loses = loses || !c.HasLeft(x.send.To.Rank) // nobody waits for a message to a lost rank
	}
	if loses {
		f = c.Revoke(f)
	}
	x.release()
	x.finishWith(f)
}

// hint points out a message that a receive would have matched but for its tag.
func (x *Exchange) hint() string {
	if x.recv.state == posted {
		if m := x.context.unexpected.Find(x.recv.From, match.Any); m != nil {
			return fmt.Sprintf("; this call wants tag %d, and a message from rank %d with tag %d is unmatched", x.Tag, m.From, m.Tag)
		}
	}
	return ""
}

func (x *Exchange) inquire(now time.Duration) (again time.Duration, notices int) {
	c := x.context
	ranks, anyPeer := x.awaited()
	for _, rank := range ranks {
		notices += c.Inquiries.Watch(c.Members()[c.MemberOf(rank)])
	}
	if anyPeer {
		x.inquiries++
		notices += c.Wildcard.Inquire(x.inquiries > 1)
	}
	switch {
	case anyPeer && x.inquiries == 1:
		return now + failure.DialTime, notices
	case !x.canceled:
		return 0, notices
	case x.moved != x.recv.Moved:
		x.moved, x.stalledAt = x.recv.Moved, now
	case now-x.stalledAt >= stallTime:
		x.giveUp(x.cause)
		return 0, notices
	}
	return now + stallTime/4, notices
}
