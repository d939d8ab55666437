package coll

import (
	"context"
	"slices"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/kernels"
)

// A program makes a handful of different calls, over and over. A communicator keeps the
// tasks of its recent blocking calls, so that each one's signature and algorithm are worked out only once.

const maxRecentTasks = 8

// A callKey is the arguments that tell most calls apart.
type callKey struct {
	collective           call.Collective
	root, dstLen, srcLen int
}

type recentTasks struct {
	tasks  []*task
	oldest int
}

// enter begins a blocking call and returns its task; unless it fails, the caller must call finish. The task's
// Digest is 0 if the call is not among the recent ones. A call that does not reduce passes the zero Op, which identifies T.
func enter[T any](ctx context.Context, c *Comm, key callKey, op kernels.Op[T], opts []Option) (_ *task, err error) {
	var seq uint64
	admitted := c.valid() && ctx != nil && ctx.Err() == nil
	if admitted && c.context.Queued.Load() == 0 { // the usual case of takeTurn, inlined
		seq = c.context.Enter()
	}
	if seq == 0 {
		seq, err = c.takeTurn(ctx, key.collective, merge(opts).label)
		if err != nil {
			return nil, c.refused(key.collective.String(), merge(opts).label, err)
		}
	}
	for _, t := range c.recent.tasks {
		if t.key != key {
			continue
		}
		if known, ok := t.Reducer.(kernels.Op[T]); !ok || known != op {
			continue
		}
		neitherHasOptions := len(opts) == 0 && !t.hasOption
		if neitherHasOptions || t.hasOptions(opts) {
			t.Seq = seq
			return t, nil
		}
	}
	t := c.recent.recycle(c)
	t.Seq = seq
	t.Digest = 0
	t.key = key
	t.Collective = key.collective
	t.root = key.root
	t.Element = elementOf[T](c)
	t.Reducer = op
	t.option = merge(opts)
	t.hasOption = t.option != Option{}
	t.op.Label = t.option.label
	t.Dsts, t.Srcs, t.Offsets = t.Dsts[:0], t.Srcs[:0], t.Offsets[:0]
	return t, nil
}

func (t *task) hasOptions(opts []Option) bool { return t.option == merge(opts) }

// recycle returns a task to overwrite: a new one while there is room, and then the oldest.
func (r *recentTasks) recycle(c *Comm) *task {
	if len(r.tasks) < maxRecentTasks {
		t := &task{blocking: true}
		t.bind(c)
		r.tasks = append(r.tasks, t)
		return t
	}
	t := r.tasks[r.oldest]
	r.oldest = (r.oldest + 1) % maxRecentTasks
	return t
}

// hasCheckedBlocks reports whether the blocks of an irregular call lie where they did at its last check.
func (t *task) hasCheckedBlocks() bool {
	return areAt(t.Dsts, t.checkedDsts) && areAt(t.Srcs, t.checkedSrcs)
}

// ignoredBlocks reports whether the last check of an irregular call dropped its list, which only a root uses.
func (t *task) ignoredBlocks() bool {
	return t.Digest != 0 && t.Collective.Rooted() && len(t.checkedDsts)+len(t.checkedSrcs) == 0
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
