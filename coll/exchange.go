package coll

import (
	"cmp"
	"context"
	"errors"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/dtype"
)

// endpoints are the arguments of a point-to-point call. A half that it lacks has ProcNull for a peer.
type endpoints struct {
	comm          *Comm
	name          string
	element       *buffer.Element
	dst, src      buffer.Buffer
	from, to, tag int
}

// An exchange carries out a send, a receive or both.
type exchange struct {
	endpoints
	inPlace bool
	batch   progress.Batch
	receive *progress.Transfer
	saved   *buffer.Scratch // src, if dst is the same memory
}

func (x *exchange) check(option Option) error {
	peers := cmp.Or(x.comm.remoteSize, x.comm.size)
	if x.from == ProcNull {
		x.dst = buffer.Buffer{}
	}
	if x.to == ProcNull {
		x.src = buffer.Buffer{}
	}
	if err := cmp.Or(x.element.Err, x.dst.Err(true), x.src.Err(false)); err != nil {
		return err
	}
	sharing := buffer.Overlap(x.dst, x.src)
	switch x.inPlace = sharing == dtype.Same; {
	case x.to != ProcNull && (x.to < 0 || x.to >= peers):
		return fault.BadArgument("to is %d; want 0 to %d, or coll.ProcNull", x.to, peers-1)
	case x.from != ProcNull && (x.from < AnySource || x.from >= peers):
		return fault.BadArgument("from is %d; want 0 to %d, coll.AnySource or coll.ProcNull", x.from, peers-1)
	case x.tag < 0 && (x.tag != AnyTag || x.to != ProcNull):
		return fault.BadArgument("tag is %d; it must not be negative, and only a receive takes coll.AnyTag", x.tag)
	case sharing == dtype.Partial:
		return errOverlap
	case option.algorithm != "" && option.algorithm != Auto && option.algorithm != Nonblocking:
		return fault.BadArgument("algorithm %q does not apply to a point-to-point call", option.algorithm)
	}
	return nil
}

// refuse reports a failure before anything was sent or posted, which breaks nothing.
func (x *exchange) refuse(err error) error { return errorOf(fault.At(x.comm.WorldRank(), x.name, err)) }

func (x *exchange) run(ctx context.Context) (Status, error) {
	if err := x.begin(ctx); err != nil {
		return Status{}, x.refuse(err)
	}
	return x.finish(ctx)
}

// start begins on the caller's goroutine, which keeps messages in the order they were started.
func (x *exchange) start(ctx context.Context) *Request {
	if err := x.begin(ctx); err != nil {
		return failed(x.refuse(err))
	}
	return start(func(r *Request) (err error) {
		r.status, err = x.finish(ctx)
		return err
	})
}

// begin posts the transfers. Unless it fails, finish must follow.
func (x *exchange) begin(ctx context.Context) error {
	switch {
	case ctx == nil:
		return errNilContext
	case ctx.Err() != nil:
		return fault.Ended(ctx)
	}
	c, src := x.comm, x.src
	if x.inPlace {
		x.saved = buffer.Borrow(src.Bytes())
		src = src.PackInto(x.saved.Bytes)
	}
	if err := c.box.Hold(); err != nil {
		return err
	}
	first := c.firstPeer()
	x.batch.Context, x.batch.Anyone, x.receive = c.box, [2]int{first, first + cmp.Or(c.remoteSize, c.size)}, nil
	envelope := progress.Envelope{Tag: x.tag, Hash: x.element.Shape}
	switch x.from {
	case ProcNull:
	case AnySource:
		x.receive = x.batch.Recv(progress.Any, envelope, x.dst)
	default:
		x.receive = x.batch.Recv(first+x.from, envelope, x.dst)
	}
	if x.to != ProcNull {
		x.batch.Send(first+x.to, envelope, src, false)
	}
	return nil
}

func (x *exchange) finish(ctx context.Context) (Status, error) {
	c := x.comm
	defer func() {
		x.saved.Return()
		x.saved = nil
		c.box.Release()
	}()
	if err := x.batch.Wait(ctx); err != nil {
		f := c.box.BlameAwaited(x.name, err)
		// Nobody waits for a message to a lost rank.
		if clean := x.batch.Cancel(); !clean && (!errors.Is(f, ErrPeerLost) || x.receive != nil) {
			f = c.box.Revoke(f)
		}
		return Status{}, errorOf(f)
	}
	if x.receive == nil {
		return Status{Source: ProcNull, Tag: AnyTag}, nil
	}
	got, source := x.receive.Got, x.from
	if source == AnySource {
		source = c.memberOf(got.From) - c.firstPeer()
	}
	return Status{Source: source, Tag: got.Tag, Len: got.Len}, nil
}
