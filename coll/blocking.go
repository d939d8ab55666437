package coll

import (
	"context"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/progress"
)

// A blocking collective runs on its caller's goroutine: enter, in recent.go, and then finish.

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
	if seq = c.context.Enter(); seq == 0 {
		f := fault.At(c.WorldRank(), name, c.context.Refusal())
		return 0, c.refuseAs(name, c.context.NameClosure(f, name))
	}
	return seq, nil
}

// admit checks a call before it counts as started.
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

// finish checks the task of a call that has entered, and executes it.
func (c *Comm) finish(ctx context.Context, t *task) error {
	if dst, src := t.Dst.Place(), t.Src.Place(); t.Digest != 0 && dst == t.checkedDst && src == t.checkedSrc && (!t.Collective.Irregular() || t.hasCheckedBlocks()) {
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

// recheck is for a blocking call that is new, or on other memory. If it fails, it ends the call.
func (c *Comm) recheck(t *task) error {
	dst, src := t.Dst.Place(), t.Src.Place()
	if err := c.prepare(t); err != nil {
		err, t.Digest = c.refuseAs(t.name(), err), 0
		t.Release()
		c.context.Skip(t.Seq)
		c.context.Exit()
		return c.refused(t.call(), t.option.label, err)
	}
	t.checkedDst, t.checkedSrc, t.usedDst, t.usedSrc = dst, src, t.Dst.Len(), t.Src.Len()
	t.checkedDsts, t.checkedSrcs = appendPlaces(t.checkedDsts[:0], t.Dsts), appendPlaces(t.checkedSrcs[:0], t.Srcs)
	return nil
}

// execute runs a prepared task that has entered. The engine comes in only if it has to wait, or fails.
func (c *Comm) execute(ctx context.Context, t *task) (err error) {
	returned, observed := false, c.world.engine.Observer != nil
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
	case !paused || t.algorithm == Nonblocking:
	case observed:
		err = t.advanceTimed()
	default:
		err = t.Advance(progress.Spin)
	}
	returned = true
	return err
}

// advanceTimed is Advance with the effort Spin, but for letting the engine time the waits.
func (t *task) advanceTimed() error {
	for {
		if err := t.Advance(progress.Try); err != progress.OnFlag || !t.op.SpinTimed() {
			return err
		}
	}
}
