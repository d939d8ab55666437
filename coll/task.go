package coll

import (
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/executor"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/sched"
)

// A task is a collective call on its way: filled in, then checked, chosen for, and executed.
type task struct {
	call.Job
	root      int // as the user passed it
	option    Option
	hasCounts bool
	// spanning runs it over both groups of an intercommunicator, as if they were one.
	spanning bool

	// A call that is repeated on the same memory needs no second check.
	checkedDst, checkedSrc buffer.Place
	usedDst, usedSrc       int // elements that the check left of them

	algorithm Algorithm
	facts     sched.Facts
	onNode    sched.NodeAlgorithm
	route     executor.Route  // unless it runs on the node
	sorted    []buffer.Buffer // scratch for the overlap check
}

// enter begins a blocking call, and returns the task to fill in. Unless it fails, finish must follow.
//
// The task is that of the last call. Whatever changes its signature clears its
// Digest; a call that repeats the last one skips describing and choosing.
func (c *Comm) enter(ctx context.Context, collective call.Collective, root int, opts []Option) (t *task, err error) {
	var seq uint64
	if c.valid() && ctx != nil && ctx.Err() == nil && c.lastRequest.Load() == nil { // as a rule, all that takeTurn does
		seq = c.box.Enter()
	}
	if seq == 0 {
		if seq, err = c.takeTurn(ctx, collective); err != nil {
			return nil, err
		}
	}
	t = &c.task
	if t.Collective != collective || t.root != root {
		t.Collective, t.root, t.Digest = collective, root, 0
		t.Dsts, t.Srcs, t.Offsets = t.Dsts[:0], t.Srcs[:0], t.Offsets[:0]
	}
	if len(opts) > 0 || t.option.algorithm != "" || t.option.reproducible {
		if option := merge(opts); option != t.option {
			t.option, t.Digest = option, 0
		}
	}
	t.Seq = seq
	return t, nil
}

// takeTurn waits for the collectives that were started earlier, and claims the box.
func (c *Comm) takeTurn(ctx context.Context, collective call.Collective) (seq uint64, err error) {
	if err := c.admit(ctx, collective); err != nil {
		return 0, err
	}
	if last := c.lastRequest.Load(); last != nil {
		defer c.lastRequest.CompareAndSwap(last, nil)
		c.box.Queue(1)
		return c.follow(ctx, collective, c.box.Started(), last)
	}
	return c.claim(collective)
}

func (c *Comm) claim(collective call.Collective) (seq uint64, err error) {
	if seq = c.box.Enter(); seq == 0 {
		return 0, c.refuse(collective, c.box.Refusal())
	}
	return seq, nil
}

// admit checks a call before it counts as started.
func (c *Comm) admit(ctx context.Context, collective call.Collective) error {
	switch {
	case !c.valid():
		return errNilComm
	case ctx == nil:
		return c.refuse(collective, errNilContext)
	case ctx.Err() != nil:
		return c.fail(collective.String(), c.box.Started(), fault.Ended(ctx))
	}
	return nil
}

// follow claims the box for queued collective seq, once the request before it, if any, is done.
func (c *Comm) follow(ctx context.Context, collective call.Collective, seq uint64, before *Request) (_ uint64, err error) {
	defer c.box.Queue(-1)
	if before != nil {
		select {
		case <-before.done:
		case <-ctx.Done():
			err = c.fail(collective.String(), seq, fault.Ended(ctx))
			<-before.done
			return 0, err
		}
	}
	return c.claim(collective)
}

// finish checks the task that enter returned, and executes it.
func (c *Comm) finish(ctx context.Context, t *task) error {
	if dst, src := t.Dst.Place(), t.Src.Place(); t.Digest != 0 && dst == t.checkedDst && src == t.checkedSrc && !t.Collective.Irregular() {
		if t.usedDst+t.usedSrc != dst.Len+src.Len {
			t.Dst, t.Src = t.Dst.Sub(0, t.usedDst), t.Src.Sub(0, t.usedSrc)
		}
	} else if err := c.prepare(t); err == nil {
		t.checkedDst, t.checkedSrc, t.usedDst, t.usedSrc = dst, src, t.Dst.Len(), t.Src.Len()
	} else {
		err, t.Digest = c.refuse(t.Collective, err), 0
		t.Release()
		c.box.Exit()
		return err
	}
	if t.algorithm == Nonblocking {
		return c.startAndWait(ctx, t)
	}
	return c.execute(ctx, t)
}

func (c *Comm) startAndWait(ctx context.Context, t *task) error {
	return start(func(*Request) error { return c.execute(ctx, t) }).Wait()
}

// execute runs a prepared task that has the box. Any failure breaks the communicator.
func (c *Comm) execute(ctx context.Context, t *task) (err error) {
	returned := false
	defer func() {
		if !returned {
			err = interruption(recover())
		}
		if err != nil {
			err = c.fail(t.Signature.String(), t.Seq, err)
		}
		if t == &c.task {
			t.Release()
		}
		c.box.Exit()
	}()
	if f := c.box.Revoked(); f != nil {
		err = f
	} else if c.box.Record(&t.Job); t.route.Algorithm == nil {
		err = c.node.Run(ctx, &t.Job, t.onNode)
	} else {
		err = c.executor.Run(ctx, &t.Job, &t.route)
	}
	returned = true
	return err
}

// fail breaks the communicator, and returns the first cause.
func (c *Comm) fail(doing string, seq uint64, err error) error {
	return errorOf(c.box.Revoke(c.box.Blame(doing, seq, err)))
}

// refuse breaks the communicator over a bad argument, and returns that rather than an earlier cause.
func (c *Comm) refuse(collective call.Collective, err error) error {
	return c.refuseAs(collective.String(), err)
}

func (c *Comm) refuseAs(doing string, err error) error {
	f := fault.At(c.WorldRank(), doing, err)
	c.box.Revoke(f)
	return errorOf(f)
}
