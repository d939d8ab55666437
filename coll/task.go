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

// A task is a collective call with its arguments. prepare checks it and chooses its algorithm, and Advance runs it.
type task struct {
	call.Job
	comm      *Comm
	root      int // as the user passed it
	option    Option
	hasOption bool
	hasCounts bool
	// spanning runs it over both groups of an intercommunicator, as if they were one.
	spanning bool
	// within, if not nil, restricts it to these members, which share a node. Every other member makes the same call with a list of its own.
	within []int

	// A blocking call remembers the buffers that it has checked, so that a repeat on the same memory skips the check.
	blocking                 bool
	key                      callKey
	checkedDst, checkedSrc   buffer.Place
	usedDst, usedSrc         int // their lengths after the check, which empties an ignored one
	checkedDsts, checkedSrcs []buffer.Place

	algorithm Algorithm
	facts     sched.Facts
	onNode    sched.NodeAlgorithm
	nodePlan  node.Plan       // if it runs on the node
	route     executor.Route  // unless it runs on the node
	pattern   pattern         // replaces both in a neighbourhood collective
	sorted    []buffer.Buffer // scratch for the overlap check

	op progress.Collective
}

func (t *task) bind(c *Comm) {
	t.comm = c
	c.context.InitCollective(&t.op, t)
	t.op.Label = t.option.label
}

// The exported methods implement progress.Task.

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
	return max(t.BufferBytes())
}

func (t *task) Describe(err error) (call, algorithm string, shown bool) {
	return t.call(), string(t.algorithm), t.shows(err)
}

func (t *task) call() string { return cmp.Or(t.option.purpose, t.Collective.String()) }

// shows reports whether observers see t. They do not see a call that the library makes for itself,
// unless its failure ends a user's call that has no event of its own.
func (t *task) shows(err error) bool {
	return t.option.purpose == "" || t.option.precedes && err != nil
}

// End releases the buffers of a blocking call. A plan keeps them for its next run.
func (t *task) End() {
	if t.blocking {
		t.Release()
	}
}

// name returns the call's name and label, for errors that come before the signature is complete.
func (t *task) name() string { return labelled(t.Collective.String(), t.option.label) }

// refuseAs revokes the communicator because of a bad argument. It returns that error, even if c had failed before.
func (c *Comm) refuseAs(doing string, err error) error {
	f := fault.At(c.WorldRank(), doing, err)
	c.context.Refuse(f)
	return errorOf(f)
}
