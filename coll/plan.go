package coll

import (
	"context"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/dtype"
)

// A Plan is a call with its arguments: the strided, the nonblocking and the
// persistent form at once. Making one is local. It can run any number of times,
// one at a time, and matches the short form on other ranks. A bad argument
// comes out of Run or Wait.
type Plan struct {
	comm     *Comm
	task     *task     // of a collective
	exchange *exchange // or of a point-to-point call
	err      error
	request  atomic.Pointer[Request] // the latest
}

var (
	errNilPlan    = fault.BadArgument("the plan is nil, or did not come from this package")
	errPlanActive = fault.BadArgument("the plan's last request is not done yet")
)

func viewTask[T any](collective call.Collective, dst, src dtype.View[T], op buffer.Op, root int, opts []Option) *task {
	e := buffer.ElementOf[T]()
	t := &task{root: root, option: merge(opts)}
	t.Collective, t.Element, t.Reducer, t.Dst, t.Src = collective, e, op, buffer.OfView(e, dst), buffer.OfView(e, src)
	return t
}

func (c *Comm) plan(t *task) *Plan {
	if !c.valid() {
		return &Plan{err: errNilComm}
	}
	return &Plan{comm: c, task: t, err: c.prepare(t)}
}

// Algorithm returns the algorithm that p runs. It is empty for a point-to-point
// plan, and for one with a bad argument.
func (p *Plan) Algorithm() Algorithm {
	if p == nil || p.task == nil || p.err != nil {
		return ""
	}
	return p.task.algorithm
}

// ready returns why p cannot begin now.
func (p *Plan) ready() error {
	switch {
	case p == nil || p.comm == nil && p.err == nil:
		return errNilPlan
	case p.comm == nil:
		return p.err
	}
	err := p.err
	if r := p.request.Load(); r != nil && !r.isDone() {
		err = errPlanActive
	}
	switch {
	case err == nil:
		return nil
	case p.task != nil:
		return p.comm.refuse(p.task.Collective, err)
	}
	return p.exchange.refuse(err)
}

// Run makes the call and waits for it.
func (p *Plan) Run(ctx context.Context) error {
	if err := p.ready(); err != nil {
		return err
	}
	if p.exchange != nil {
		_, err := p.exchange.run(ctx)
		return err
	}
	seq, err := p.comm.takeTurn(ctx, p.task.Collective)
	if err != nil {
		return err
	}
	if p.task.Seq = seq; p.task.algorithm == Nonblocking {
		return p.comm.startAndWait(ctx, p.task)
	}
	return p.comm.execute(ctx, p.task)
}

// Start begins the call and returns at once. The call advances by itself, under
// ctx, and owns its buffers until the request is done.
func (p *Plan) Start(ctx context.Context) *Request {
	if err := p.ready(); err != nil {
		return failed(err)
	}
	var r *Request
	if p.exchange != nil {
		r = p.exchange.start(ctx)
	} else {
		r = p.comm.start(ctx, p.task)
	}
	p.request.Store(r)
	return r
}

// start queues a task behind the collectives that were started before it.
func (c *Comm) start(ctx context.Context, t *task) *Request {
	if err := c.admit(ctx, t.Collective); err != nil {
		return failed(err)
	}
	c.box.Queue(1)
	before, place := c.lastRequest.Load(), c.box.Started()
	r := start(func(*Request) error {
		seq, err := c.follow(ctx, t.Collective, place, before)
		if err != nil {
			return err
		}
		t.Seq = seq
		return c.execute(ctx, t)
	})
	c.lastRequest.Store(r)
	return r
}
