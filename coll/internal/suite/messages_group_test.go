package suite

import (
	"context"
	"errors"
	"slices"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
)

var groupBehaviours = []behaviour{
	{"a Group runs plans of every kind", mixedGroup, false},
	{"a Group is done when all its plans are", groupCompletion, true},
	{"a cancelled Group of receives breaks nothing", cancelledGroup, true},
	{"a bad Group of messages breaks nothing", badMessageGroup, true},
	{"a bad Group breaks its collectives' communicators", badCollectiveGroup, false},
}

// mixedGroup is a halo round the ring, all with one tag, so that the order of starting decides what goes where.
func mixedGroup(r *tester) {
	r.ok(errors.Join(coll.Group().Run(r.ctx), coll.Group().Start(r.ctx).Wait(), coll.Group(coll.Group(), coll.Group()).Run(r.ctx)))
	other, rank, size := r.dup(), r.c.Rank(), r.c.Size()
	previous, next := (rank+size-1)%size, (rank+1)%size
	lens := []int{1, rendezvous, 0, 512, 7, longestEager, 100_000, 3}
	srcs := testkit.Numbered(len(lens), func(i int) []uint64 { return make([]uint64, lens[i]) })
	dsts := testkit.Numbered(len(lens), func(i int) []uint64 { return make([]uint64, lens[i]) })
	sends := testkit.Numbered(len(lens), func(i int) *coll.Plan { return coll.PlanSend(r.c, dtype.Slice(srcs[i]), next, 4) })
	receives := testkit.Numbered(len(lens), func(i int) *coll.Plan { return coll.PlanRecv(r.c, dtype.Slice(dsts[i]), previous, 4) })
	short, verifyShort := r.planSum(r.c, 3)
	long, verifyLong := r.planSum(r.c, 50_000)
	apart, verifyApart := r.planSum(other, 9)
	group := coll.Group(short, coll.Group(sends...), apart, coll.Group(coll.Group(receives[:3]...), coll.Group(receives[3:]...)), long)
	for round := range 6 {
		for i, src := range srcs {
			copy(src, payload(rank, 10*round+i, len(src)))
		}
		switch (round + rank) % 3 {
		case 0:
			r.ok(group.Run(r.ctx))
		case 1:
			r.ok(group.Start(r.ctx).Wait())
		case 2: // the plans are still good alone, and match a group on other ranks
			plans := slices.Concat([]*coll.Plan{short}, sends, []*coll.Plan{apart}, receives, []*coll.Plan{long})
			r.ok(coll.WaitAll(testkit.Numbered(len(plans), func(i int) *coll.Request { return plans[i].Start(r.ctx) })...))
		}
		if (round+rank)%3 != 2 {
			r.status(group.Status(), previous, 4, 3)
		}
		for i, dst := range dsts {
			r.assert(slices.Equal(dst, payload(previous, 10*round+i, len(dst))), "piece %d of round %d is wrong", i, round)
			r.status(receives[i].Status(), previous, 4, len(dst))
		}
		verifyShort()
		verifyLong()
		verifyApart()
	}
}

// groupCompletion has the first plan fail, then the second succeed, and then the third fail otherwise.
func groupCompletion(r *tester) {
	mismatched, closed := r.dup(), r.dup()
	dst := make([]uint64, 2)
	var request *coll.Request
	if r.receives {
		request = coll.Group(coll.PlanRecv(mismatched, dtype.Slice(make([]int8, 1)), r.from, 0), r.planRecv(dst, 0),
			coll.PlanRecv(closed, dtype.Slice(make([]int, 1)), r.from, 0)).Start(r.ctx)
	}
	r.meet()
	if r.sends {
		coll.Send(r.ctx, mismatched, []float64{1}, r.to, 0) // it may or may not learn of the mismatch
	}
	r.fails(errorOf(coll.Recv(r.ctx, mismatched, make([]int, 1), r.from, 1)), coll.ErrMismatch)
	if r.receives {
		r.pending(request)
	}
	r.meet()
	if r.sends {
		r.send(0, 2, 0, coll.Synchronous())
	}
	r.meet()
	if r.receives {
		r.pending(request)
	}
	r.meet()
	if r.sends {
		r.ok(closed.Close())
	}
	if r.receives {
		r.fails(request.Wait(), coll.ErrMismatch)
		r.holds(dst, 0, 2)
	}
}

func cancelledGroup(r *tester) {
	if r.receives {
		ctx, cancel := context.WithCancel(r.ctx)
		group := coll.Group(r.planRecv(make([]uint64, 2), 0), coll.Group(r.planRecv(make([]uint64, 2), coll.AnyTag)))
		request := group.Start(ctx)
		r.fails(group.Run(r.ctx), coll.ErrArgument)
		cancel()
		r.fails(request.Wait(), context.Canceled)
	}
	r.intact()
}

func badMessageGroup(r *tester) {
	send := r.planSend(0, 1, 0)
	if r.sends {
		ctx, cancel := context.WithCancel(r.ctx)
		defer cancel()
		running := coll.PlanRecv(r.c, dtype.Slice(make([]int, 1)), r.to, 1)
		open := running.Start(ctx)
		for _, bad := range []*coll.Plan{coll.PlanSend(r.c, badView(), r.to, 0), nil, {}, send, running} {
			for _, group := range []*coll.Plan{coll.Group(send, bad), coll.Group(coll.Group(send), coll.Group(bad))} {
				r.fails(group.Run(r.ctx), coll.ErrArgument)
				r.fails(group.Start(r.ctx).Wait(), coll.ErrArgument)
			}
		}
		r.pending(open)
		cancel()
		r.fails(open.Wait(), context.Canceled)
	}
	r.intact()
	if r.sends { // a refusal leaves the good plans free
		r.ok(coll.Group(send).Run(r.ctx))
	}
	if r.receives {
		r.recv(0, 1, 0)
	}
}

func badCollectiveGroup(r *tester) {
	first, second := r.dup(), r.dup()
	r.meet()
	if r.sends {
		group := coll.Group(r.planSend(0, 1, 0), coll.PlanBarrier(first), coll.PlanSend(r.c, badView(), r.to, 0), coll.Group(coll.PlanBarrier(second)))
		r.fails(group.Run(r.ctx), coll.ErrArgument)
	}
	r.fails(coll.Barrier(r.ctx, first), coll.ErrArgument)
	r.fails(coll.Barrier(r.ctx, second), coll.ErrArgument)
	r.intact()
}
