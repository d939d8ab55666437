package coll

import (
	"cmp"
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// Allreduce sets dst on every rank to the src of all ranks, combined element by
// element with op. dst may be src itself.
func Allreduce[T any](ctx context.Context, c *Comm, dst, src []T, op kernels.Op[T]) error {
	job, err := c.enter(ctx, call.Allreduce)
	if err != nil {
		return err
	}
	if last, ok := job.Reducer.(kernels.Op[T]); !ok || last != op {
		job.Element, job.Reducer, job.Digest = elementOf[T](c), op, 0
	}
	job.Dst, job.Src = buffer.OfSlice(job.Element, dst), buffer.OfSlice(job.Element, src)
	return c.run(ctx, job)
}

// AllreduceValue is [Allreduce] for one element.
func AllreduceValue[T any](ctx context.Context, c *Comm, x T, op kernels.Op[T]) (T, error) {
	if !c.valid() {
		return x, errNilComm
	}
	one := buffer.One[T](elementOf[T](c), &c.value)
	one[0] = x
	err := Allreduce(ctx, c, one, one, op)
	return one[0], err
}

// Barrier returns once every rank has called it.
func Barrier(ctx context.Context, c *Comm) error {
	job, err := c.enter(ctx, call.Barrier)
	if err != nil {
		return err
	}
	job.Element = nothing
	return c.run(ctx, job)
}

var nothing = buffer.ElementOf[struct{}]()

func check(job *call.Job) error {
	if err := cmp.Or(job.Dst.Err(true), job.Src.Err(false)); err != nil {
		return err
	}
	if job.Dst.Len() != job.Src.Len() {
		return fault.BadArgument("dst has %d elements and src %d; the lengths must be equal", job.Dst.Len(), job.Src.Len())
	}
	sharing := buffer.Overlap(job.Dst, job.Src)
	if job.InPlace = sharing == dtype.Same; sharing == dtype.Partial {
		return fault.BadArgument("dst overlaps src without being the same elements in the same order")
	}
	if job.Digest != 0 && job.Len == job.Src.Len() {
		return nil
	}
	job.Len, job.Shape, job.Type = job.Src.Len(), job.Element.Shape, job.Element.Name
	if job.Collective.Reduces() {
		if err := job.Reducer.Err(); err != nil {
			return err
		}
		job.Op, job.Commutative = job.Reducer.Name(), job.Reducer.Order() == kernels.Commutative
	}
	job.Digest = job.Checksum()
	return job.Element.Err
}

// enter begins a blocking call. Unless it fails, run must follow.
func (c *Comm) enter(ctx context.Context, collective call.Collective) (job *call.Job, err error) {
	switch {
	case !c.valid():
		return nil, errNilComm
	case ctx == nil:
		return nil, c.refuse(collective, errNilContext)
	case ctx.Err() != nil:
		return nil, errorOf(c.box.Break(c.box.Blame(collective.String(), c.box.Ended(), fault.Ended(ctx))))
	}
	seq, err := c.box.Enter()
	if err != nil {
		return nil, c.refuse(collective, err)
	}
	if c.job.Collective != collective {
		c.job = call.Job{Signature: call.Signature{Collective: collective}}
	}
	c.job.Seq = seq
	return &c.job, nil
}

// refuse breaks the communicator over a bad argument, and returns that rather than an earlier cause.
func (c *Comm) refuse(collective call.Collective, err error) error {
	f := fault.At(c.rank, collective.String(), err)
	c.box.Break(f)
	return errorOf(f)
}

// run checks a job and carries it out. Any failure breaks the communicator.
func (c *Comm) run(ctx context.Context, job *call.Job) (err error) {
	returned := false
	defer func() {
		if !returned {
			err = c.fail(job, interruption(recover()))
		}
		job.Dst, job.Src = buffer.Buffer{}, buffer.Buffer{}
		c.box.Exit()
	}()
	if err = check(job); err != nil {
		err = c.refuse(job.Collective, err)
	} else if f := c.box.Broken(); f != nil {
		err = errorOf(f)
	} else {
		c.box.Record(job)
		if err = c.board.Run(ctx, job); err != nil {
			err = c.fail(job, err)
		}
	}
	returned = true
	return err
}

func (c *Comm) fail(job *call.Job, err error) error {
	return errorOf(c.box.Break(c.box.Blame(job.Signature.String(), job.Seq, err)))
}
