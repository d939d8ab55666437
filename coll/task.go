package coll

import (
	"cmp"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/executor"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/node"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
)

// A task is a collective call on its way: filled in, then checked, chosen for, and executed.
type task struct {
	call.Job
	comm      *Comm
	root      int // as the user passed it
	option    Option
	hasOption bool
	hasCounts bool
	// spanning runs it over both groups of an intercommunicator, as if they were one.
	spanning bool
	// within, unless it is nil, runs it among these members alone, which share a node. Each of the others makes the same call with its own.
	within []int

	// Of a blocking call. One that is repeated on the same memory needs no second check.
	blocking                 bool
	key                      callKey
	checkedDst, checkedSrc   buffer.Place
	usedDst, usedSrc         int // elements that the check left of them
	checkedDsts, checkedSrcs []buffer.Place

	algorithm Algorithm
	facts     sched.Facts
	onNode    sched.NodeAlgorithm
	nodePlan  node.Plan       // if it runs on the node
	route     executor.Route  // unless it runs on the node
	pattern   pattern         // in their stead, if it is among neighbours
	sorted    []buffer.Buffer // scratch for the overlap check

	op progress.Collective
}

func (t *task) bind(c *Comm) {
	t.comm = c
	c.context.InitCollective(&t.op, t)
	t.op.Label = t.option.label
}

// A task is a progress.Task.

func (t *task) Begin(seq uint64) {
	t.Seq = seq
	t.comm.context.Record(&t.Job)
}

func (t *task) Advance(effort progress.Effort) error {
	switch {
	case t.onNode != sched.NotOnNode:
		return t.comm.node.Advance(&t.Job, &t.nodePlan, effort)
	case t.pattern != nil:
		return t.pattern.Advance(&t.Job, effort)
	}
	return t.comm.executor.Advance(&t.Job, &t.route, effort)
}

func (t *task) Abort() {
	if t.onNode != sched.NotOnNode {
		t.comm.node.Abort()
	} else {
		t.comm.executor.Abort()
	}
}

func (t *task) Bytes() int {
	if t.pattern != nil {
		return t.pattern.Bytes()
	}
	sum := func(single buffer.Buffer, list []buffer.Buffer) int {
		bytes := single.Bytes()
		for _, b := range list {
			bytes += b.Bytes()
		}
		return bytes
	}
	return max(sum(t.Dst, t.Dsts), sum(t.Src, t.Srcs))
}

func (t *task) Describe(err error) (call, algorithm string, shown bool) {
	return t.call(), string(t.algorithm), t.shows(err)
}

func (t *task) call() string { return cmp.Or(t.option.purpose, t.Collective.String()) }

// shows leaves out a call that serves another, unless that ends with it, and has no event of its own.
func (t *task) shows(err error) bool {
	return t.option.purpose == "" || t.option.precedes && err != nil
}

// End leaves a plan's task its buffers.
func (t *task) End() {
	if t.blocking {
		t.Release()
	}
}

// name is for errors that come before the signature is complete.
func (t *task) name() string { return labelled(t.Collective.String(), t.option.label) }

// refuseAs breaks the communicator over a bad argument, and returns that rather than an earlier cause.
func (c *Comm) refuseAs(doing string, err error) error {
	f := fault.At(c.WorldRank(), doing, err)
	c.context.Refuse(f)
	return errorOf(f)
}
