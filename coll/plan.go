package coll

import (
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// A Plan is a call with its arguments, ready to run any number of times.
type Plan struct {
	comm *Comm
	job  call.Job
}

// PlanAllreduce is [Allreduce] over views. The ranks' layouts may differ.
func PlanAllreduce[T any](c *Comm, dst, src dtype.View[T], op kernels.Op[T]) *Plan {
	e := buffer.ElementOf[T]()
	return &Plan{c, call.Job{Element: e, Reducer: op, Dst: buffer.OfView(e, dst), Src: buffer.OfView(e, src)}}
}

// Run makes the call and waits for it.
func (p *Plan) Run(ctx context.Context) error {
	job, err := p.comm.enter(ctx, call.Allreduce)
	if err != nil {
		return err
	}
	if job.Reducer != p.job.Reducer {
		job.Element, job.Reducer, job.Digest = p.job.Element, p.job.Reducer, 0
	}
	job.Dst, job.Src = p.job.Dst, p.job.Src
	return p.comm.run(ctx, job)
}
