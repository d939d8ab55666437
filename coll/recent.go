package coll

import (
	"context"
	"slices"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/kernels"
)

// A program makes a handful of different calls, over and over. A communicator keeps the
// tasks of its recent blocking calls, so that each is described and chosen for only once.

const mostRecentTasks = 8

// A callKey is the arguments that tell most calls apart.
type callKey struct {
	collective           call.Collective
	root, dstLen, srcLen int
}

type recentTasks struct {
	tasks  []*task
	oldest int
}

// enter begins a blocking call, and returns its task. Unless it fails, finish must follow. The task's
// Digest is 0 unless the call has been made before. One that does not reduce passes the zero Op, for its type.
func enter[T any](ctx context.Context, c *Comm, key callKey, op kernels.Op[T], opts []Option) (_ *task, err error) {
	var seq uint64
	if c.valid() && ctx != nil && ctx.Err() == nil && c.context.Queued.Load() == 0 { // as a rule, all that takeTurn does
		seq = c.context.Enter()
	}
	if seq == 0 {
		if seq, err = c.takeTurn(ctx, key.collective, merge(opts).label); err != nil {
			return nil, c.refused(key.collective.String(), merge(opts).label, err)
		}
	}
	for _, t := range c.recent.tasks {
		if t.key != key {
			continue
		}
		if known, ok := t.Reducer.(kernels.Op[T]); ok && known == op && (len(opts) == 0 && !t.hasOption || t.hasOptions(opts)) {
			t.Seq = seq
			return t, nil
		}
	}
	t := c.recent.spare(c)
	t.Seq = seq
	t.key, t.Collective, t.root, t.Digest = key, key.collective, key.root, 0
	t.Element, t.Reducer, t.option = elementOf[T](c), op, merge(opts)
	t.hasOption, t.op.Label = t.option != Option{}, t.option.label
	t.Dsts, t.Srcs, t.Offsets = t.Dsts[:0], t.Srcs[:0], t.Offsets[:0]
	return t, nil
}

func (t *task) hasOptions(opts []Option) bool { return t.option == merge(opts) }

// spare returns a new task, or else the oldest.
func (r *recentTasks) spare(c *Comm) *task {
	if len(r.tasks) < mostRecentTasks {
		t := &task{blocking: true}
		t.bind(c)
		r.tasks = append(r.tasks, t)
		return t
	}
	t := r.tasks[r.oldest]
	r.oldest = (r.oldest + 1) % mostRecentTasks
	return t
}

// hasCheckedBlocks reports whether an irregular call has the lists that its last check left.
func (t *task) hasCheckedBlocks() bool {
	return areAt(t.Dsts, t.checkedDsts) && areAt(t.Srcs, t.checkedSrcs)
}

func areAt(blocks []buffer.Buffer, places []buffer.Place) bool {
	return slices.EqualFunc(blocks, places, func(b buffer.Buffer, p buffer.Place) bool { return b.Place() == p })
}

func appendPlaces(places []buffer.Place, blocks []buffer.Buffer) []buffer.Place {
	for _, b := range blocks {
		places = append(places, b.Place())
	}
	return places
}
