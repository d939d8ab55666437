package coll

import (
	"context"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/progress"
)

// A blocking collective runs on its caller's goroutine, in two steps: enter (recent.go) finds
// its task, and finish checks the buffers and executes it.

// takeTurn waits for the collectives that were started earlier, and enters the context.
func (c *Comm) takeTurn(ctx context.Context, collective call.Collective, label string) (seq uint64, err error) {
	name := labelled(collective.String(), label)
	if err := c.admit(ctx, name); err != nil {
		return 0, err
	}
	if c.context.Queued.Load() > 0 {
		if err := c.context.AwaitTurn(ctx, name); err != nil {
			return 0, err
		}
	}
	seq = c.context.Enter()
	if seq == 0 {
		f := fault.At(c.WorldRank(), name, c.context.Refusal())
		return 0, c.refuseAs(name, c.context.NameClosure(f, name))
	}
	return seq, nil
}

// admit checks c and ctx, before the call takes a sequence number.
func (c *Comm) admit(ctx context.Context, name string) error {
	switch {
	case !c.valid():
		return errNilComm
	case ctx == nil:
		return c.refuseAs(name, errNilContext)
	case ctx.Err() != nil:
		return errorOf(c.context.Fail(name, c.context.Started(), fault.Ended(ctx)))
	}
	return nil
}

// finish checks and executes the task that enter has returned. A call that is repeated on the same memory skips the check.
func (c *Comm) finish(ctx context.Context, t *task) error {
	dst, src := t.Dst.Place(), t.Src.Place()
	repeated := t.Digest != 0 && dst == t.checkedDst && src == t.checkedSrc
	if repeated && (!t.Collective.Irregular() || t.hasCheckedBlocks()) {
		// Drop the buffers that this rank's role ignores, as the check did.
		if t.usedDst != dst.Len {
			t.Dst = t.Dst.Sub(0, t.usedDst)
		}
		if t.usedSrc != src.Len {
			t.Src = t.Src.Sub(0, t.usedSrc)
		}
	} else if err := c.recheck(t); err != nil {
		return err
	}
	return c.execute(ctx, t)
}

// recheck prepares a blocking call that is new or on other memory, and remembers its buffers. On an error it exits the context.
func (c *Comm) recheck(t *task) error {
	dst, src := t.Dst.Place(), t.Src.Place()
	if err := c.prepare(t); err != nil {
		err = c.refuseAs(t.name(), err)
		t.Digest = 0
		t.Release()
		c.context.Skip(t.Seq)
		c.context.Exit()
		return c.refused(t.call(), t.option.label, err)
	}
	t.checkedDst, t.checkedSrc = dst, src
	t.usedDst, t.usedSrc = t.Dst.Len(), t.Src.Len()
	t.checkedDsts = appendPlaces(t.checkedDsts[:0], t.Dsts)
	t.checkedSrcs = appendPlaces(t.checkedSrcs[:0], t.Srcs)
	return nil
}

// execute runs a prepared task that has entered the context. The progress engine
// takes over only if the task has to wait, fails, or is observed.
func (c *Comm) execute(ctx context.Context, t *task) (err error) {
	observed := c.world.engine.Observer != nil
	returned := false // stays false if the user's op panics or calls runtime.Goexit
	defer func() {
		if !returned {
			c.context.Record(&t.Job)
			err = fault.Interruption(recover())
		}
		if err != nil || observed {
			err = t.op.Continue(ctx, t.Seq, err)
			return
		}
		t.End()
		c.context.Exit()
	}()
	if observed {
		t.op.BeginTiming()
	}
	if f := c.context.Revoked(); f != nil {
		c.context.Skip(t.Seq)
		returned = true
		return f
	}
	err = t.Advance(progress.Post)
	c.context.Record(&t.Job) // while the data travels
	switch _, paused := err.(progress.Pause); {
	case !paused || t.algorithm == Nonblocking: // nothing to spin for
	case observed:
		err = t.advanceTimed()
	default:
		err = t.Advance(progress.Spin)
	}
	returned = true
	return err
}

// advanceTimed spins as Advance(progress.Spin) does, and has the engine time each wait for the observer.
func (t *task) advanceTimed() error {
	for {
		if err := t.Advance(progress.Try); err != progress.OnFlag || !t.op.SpinTimed() {
			return err
		}
	}
}
