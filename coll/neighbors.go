package coll

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/neighbor"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/dtype"
)

// A pattern runs a collective among neighbours. It has nothing to abort but its transfers.
type pattern interface {
	Advance(*call.Job, progress.Effort) error
	// Bytes returns how much it sends.
	Bytes() int
}

// planPattern plans a neighbourhood collective. bad is the error in its arguments; build is called only if there is none.
func (c *Comm) planPattern(t *task, geometry string, bad error, build func() pattern) *Plan {
	t.Len = call.Varies
	t.bind(c)
	p := &Plan{comm: c, op: &t.op.Op, name: t.name(), call: t.call(), task: t}
	if name := t.option.algorithm; name != "" && name != Auto && name != Nonblocking {
		bad = cmp.Or(bad, fault.BadArgument("algorithm %q does not apply; the call has only auto and nb", name))
	}
	p.err = cmp.Or(bad, c.describe(t))
	if p.err == nil {
		t.Geometry = geometry
		t.algorithm = cmp.Or(t.option.algorithm, Auto)
		t.pattern = build()
		t.Digest = t.Checksum()
	}
	return p
}

// PlanNeighborAlltoallv sends srcs[i] to rank to[i], and receives dsts[i] from rank from[i].
// It is collective, but a rank contacts only those that it names, and may name none.
//
// A rank may be named several times, and its blocks then match in order. So pass
// each from and to of a [Grid.Shift] at the same index. A block for [ProcNull] is ignored.
// If two ranks disagree on the number or the lengths of their blocks, one that names the other gets
// [ErrMismatch]. So a run ends only once every rank that it names has begun its own.
func PlanNeighborAlltoallv[T any](c *Comm, dsts []dtype.View[T], from []int, srcs []dtype.View[T], to []int, opts ...Option) *Plan {
	if !c.valid() {
		return &Plan{err: errNilComm}
	}
	t := irregularTask(call.NeighborAlltoallv, dtype.View[T]{}, dsts, srcs, 0, opts)
	receives, badDst := c.blocks("dsts", t.Dsts, "from", from)
	sends, badSrc := c.blocks("srcs", t.Srcs, "to", to)
	bad := cmp.Or(badDst, badSrc)
	var all []buffer.Buffer
	for _, b := range slices.Concat(receives, sends) {
		all = append(all, b.Data)
	}
	if bad == nil && buffer.AnyOverlap(all, len(receives)) {
		bad = fault.BadArgument("a dst overlaps another dst, or a src")
	}
	return c.planPattern(t, "", bad, func() pattern {
		return neighbor.NewExchange(&c.context.Batch, t.Element, receives, sends)
	})
}

// blocks checks one direction of a neighbour exchange, and leaves out ProcNull.
func (c *Comm) blocks(dataName string, data []buffer.Buffer, ranksName string, ranks []int) (blocks []neighbor.Block, _ error) {
	if len(data) != len(ranks) {
		return nil, fault.BadArgument("%s has %d entries and %s %d; they must be equal", dataName, len(data), ranksName, len(ranks))
	}
	for i, rank := range ranks {
		if rank == ProcNull {
			continue
		}
		if rank < 0 || rank >= c.peerCount() {
			return nil, fault.BadArgument("%s[%d] is %d; want 0 to %d, or coll.ProcNull", ranksName, i, rank, c.peerCount()-1)
		}
		if err := data[i].Err(dataName == "dsts"); err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", dataName, i, err)
		}
		blocks = append(blocks, neighbor.Block{Member: c.firstPeer() + rank, Data: data[i]})
	}
	return blocks, nil
}

// AlltoallSparse sends srcs[j] to rank j, and returns what the others sent to this
// one, by sender. Nobody need know who sends to it, or how much. An empty block arrives too.
//
// It is collective, and costs a rank its own blocks and log p short messages.
func AlltoallSparse[T any](ctx context.Context, c *Comm, srcs map[int][]T, opts ...Option) (map[int][]T, error) {
	if !c.valid() {
		return nil, errNilComm
	}
	t := viewTask(call.AlltoallSparse, dtype.View[T]{}, dtype.View[T]{}, nil, 0, opts)
	dsts := map[int][]T{}
	var sends []neighbor.Block
	var bad error
	for _, rank := range slices.Sorted(maps.Keys(srcs)) {
		if rank < 0 && rank != ProcNull || rank >= c.peerCount() {
			bad = cmp.Or(bad, fault.BadArgument("srcs has the key %d; want ranks, 0 to %d, or coll.ProcNull", rank, c.peerCount()-1))
		} else if rank != ProcNull {
			sends = append(sends, neighbor.Block{Member: c.firstPeer() + rank, Data: buffer.OfSlice(t.Element, srcs[rank])})
		}
	}
	room := func(member, n int) buffer.Buffer {
		block := make([]T, n)
		dsts[member-c.firstPeer()] = block
		return buffer.OfSlice(t.Element, block)
	}
	err := c.planPattern(t, "", bad, func() pattern {
		return &neighbor.Sparse{Batch: &c.context.Batch, Me: c.member(), Members: len(c.members), Turn: c.sparseCalls.Add(1), Sends: sends, Room: room}
	}).Run(ctx)
	if err != nil {
		return nil, err
	}
	return dsts, nil
}
