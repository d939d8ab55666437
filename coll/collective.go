package coll

import (
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/kernels"
)

// Allreduce sets dst on every rank to the src of all ranks, combined element by
// element with op. dst may be src itself.
func Allreduce[T any](ctx context.Context, c *Comm, dst, src []T, op kernels.Op[T]) error {
	if !c.valid() {
		return errNilComm
	}
	e := elementOf[T](c)
	job := call.Job{Element: e, Reducer: op, Dst: buffer.OfSlice(e, dst), Src: buffer.OfSlice(e, src)}
	job.Collective = call.Allreduce
	return c.run(ctx, &job)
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
	if !c.valid() {
		return errNilComm
	}
	return c.run(ctx, &call.Job{Element: nothing})
}

var nothing = buffer.ElementOf[struct{}]()

func check(job *call.Job) error {
	if job.Element.Err != nil {
		return job.Element.Err
	}
	job.Len, job.Shape, job.Type = job.Src.Len(), job.Element.Shape, job.Element.Name
	if job.Collective.Reduces() {
		if err := job.Reducer.Err(); err != nil {
			return err
		}
		job.Op, job.Commutative = job.Reducer.Name(), job.Reducer.Order() == kernels.Commutative
	}
	if job.Dst.Len() != job.Len {
		return fault.BadArgument("dst has %d elements and src %d; the lengths must be equal", job.Dst.Len(), job.Len)
	}
	shared, same := buffer.Overlap(job.Dst, job.Src)
	if job.InPlace = same; shared && !same {
		return fault.BadArgument("dst overlaps src without being the same elements in the same order")
	}
	return nil
}

// run checks a job and carries it out. Any failure breaks the communicator.
func (c *Comm) run(ctx context.Context, job *call.Job) (err error) {
	if err = check(job); err == nil && ctx == nil {
		err = errNilContext
	}
	if err != nil {
		f := fault.At(c.rank, job.Collective.String(), err)
		c.box.Break(f)
		return errorOf(f)
	}
	if ctx.Err() != nil {
		return c.fail(job, fault.Ended(ctx))
	}
	job.Seq = c.box.NextSeq()
	if err := c.box.Enter(&job.Signature); err != nil {
		return c.fail(job, err)
	}
	returned := false
	defer func() {
		if !returned {
			err = interruption(recover())
		}
		if err != nil {
			err = c.fail(job, err)
		}
		c.box.Exit()
	}()
	err = c.board.Run(ctx, job)
	returned = true
	return err
}

func (c *Comm) fail(job *call.Job, err error) error {
	return errorOf(c.box.Break(c.box.Blame(job.Signature.String(), job.Seq, err)))
}
