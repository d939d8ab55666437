package coll

import (
	"context"
	"sync"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/dtype"
)

// A Status describes a message that was received.
type Status struct {
	Source, Tag int
	Len         int // elements
}

// Send sends src to a rank, with a tag that is not negative. It may wait for the
// matching receive. Messages of one source and tag arrive in order. On an
// intercommunicator, ranks are those of the other group.
//
// Point-to-point calls are safe to make from several goroutines at once. A
// failure breaks the communicator only if it loses a message or leaves one half delivered.
func Send[T any](ctx context.Context, c *Comm, src []T, to, tag int, opts ...Option) error {
	_, err := transfer(ctx, c, "Send", nil, ProcNull, src, to, tag, opts)
	return err
}

// Recv receives a message into the start of dst. from may be [AnySource] and tag
// [AnyTag]. A message that is longer than dst, or of another type, is [ErrMismatch].
//
// A receive from AnySource fails with [ErrPeerLost] once a possible sender has
// died, or all have returned.
func Recv[T any](ctx context.Context, c *Comm, dst []T, from, tag int, opts ...Option) (Status, error) {
	return transfer(ctx, c, "Recv", dst, from, nil, ProcNull, tag, opts)
}

// Sendrecv is a [Send] and a [Recv] at once, so a ring of them cannot deadlock. dst may be src itself.
func Sendrecv[T any](ctx context.Context, c *Comm, dst []T, from int, src []T, to, tag int, opts ...Option) (Status, error) {
	return transfer(ctx, c, "Sendrecv", dst, from, src, to, tag, opts)
}

var exchanges = sync.Pool{New: func() any { return new(exchange) }}

func transfer[T any](ctx context.Context, c *Comm, name string, dst []T, from int, src []T, to, tag int, opts []Option) (Status, error) {
	if !c.valid() {
		return Status{}, errNilComm
	}
	e, x := elementOf[T](c), exchanges.Get().(*exchange)
	defer exchanges.Put(x)
	defer func() { x.endpoints = endpoints{} }()
	x.endpoints = endpoints{c, name, e, buffer.OfSlice(e, dst), buffer.OfSlice(e, src), from, to, tag}
	if err := x.check(merge(opts)); err != nil {
		return Status{}, x.refuse(err)
	}
	return x.run(ctx)
}

// PlanSend is [Send] over a view, as a [Plan].
func PlanSend[T any](c *Comm, src dtype.View[T], to, tag int, opts ...Option) *Plan {
	return planTransfer(c, "Send", dtype.View[T]{}, ProcNull, src, to, tag, opts)
}

// PlanRecv is [Recv] over a view, as a [Plan]. Its requests have the Status.
func PlanRecv[T any](c *Comm, dst dtype.View[T], from, tag int, opts ...Option) *Plan {
	return planTransfer(c, "Recv", dst, from, dtype.View[T]{}, ProcNull, tag, opts)
}

// PlanSendrecv is [Sendrecv] over views, as a [Plan]. Its requests have the Status.
func PlanSendrecv[T any](c *Comm, dst dtype.View[T], from int, src dtype.View[T], to, tag int, opts ...Option) *Plan {
	return planTransfer(c, "Sendrecv", dst, from, src, to, tag, opts)
}

func planTransfer[T any](c *Comm, name string, dst dtype.View[T], from int, src dtype.View[T], to, tag int, opts []Option) *Plan {
	if !c.valid() {
		return &Plan{err: errNilComm}
	}
	e := buffer.ElementOf[T]()
	x := &exchange{endpoints: endpoints{c, name, e, buffer.OfView(e, dst), buffer.OfView(e, src), from, to, tag}}
	return &Plan{comm: c, exchange: x, err: x.check(merge(opts))}
}
