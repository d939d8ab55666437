package suite

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"
	"weak"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

var memoryBehaviours = []behaviour{
	{"messages release their buffers", releasedByMessages, true},
	{"collectives release their buffers", releasedByCollectives, false},
	{"failed calls release their buffers", releasedByFailures, false},
}

// An allocator makes a buffer that must be collected once its call has ended.
type allocator func() []uint64

// releases makes a call at each length. What it returns stays alive, as a program might keep a request.
func (r *tester) releases(what string, call func(alloc allocator) (kept *coll.Request)) {
	for _, n := range []int{1, 512, 8192, 1 << 17} {
		var buffers []weak.Pointer[uint64]
		kept := call(func() []uint64 {
			b := make([]uint64, n, n+4) // the runtime packs tiny objects together
			buffers = append(buffers, weak.Make(&b[0]))
			return b
		})
		r.meet() // on goroutines, a peer's call may refer to them until it ends
		for tries := 0; slices.ContainsFunc(buffers, func(p weak.Pointer[uint64]) bool { return p.Value() != nil }); tries++ {
			r.assert(tries < 20, "a buffer of %d bytes is still referred to after %s", 8*n, what)
			time.Sleep(time.Duration(tries) * time.Millisecond)
			runtime.GC()
		}
		runtime.KeepAlive(kept)
		r.meet()
	}
}

func (r *tester) finished(plan *coll.Plan) *coll.Request {
	request := plan.Start(r.ctx)
	r.ok(request.Wait())
	return request
}

func releasedByMessages(r *tester) {
	from, to := coll.ProcNull, coll.ProcNull
	if r.receives {
		from = r.from
	}
	if r.sends {
		to = r.to
	}
	if r.from != r.to {
		r.releases("Send and Recv", func(alloc allocator) *coll.Request {
			r.ok(coll.Send(r.ctx, r.c, alloc(), to, 0))
			r.ok(errorOf(coll.Recv(r.ctx, r.c, alloc(), from, 0)))
			return nil
		})
		r.releases("RecvAppend", func(alloc allocator) *coll.Request {
			r.ok(coll.Send(r.ctx, r.c, alloc(), to, 0, coll.Synchronous()))
			_, _, err := coll.RecvAppend(r.ctx, r.c, alloc()[:0], from, 0)
			r.ok(err)
			return nil
		})
	}
	r.releases("Sendrecv", func(alloc allocator) *coll.Request {
		r.ok(errorOf(coll.Sendrecv(r.ctx, r.c, alloc(), from, alloc(), to, 0)))
		return nil
	})
	r.releases("a request", func(alloc allocator) *coll.Request {
		return r.finished(coll.PlanSendrecv(r.c, dtype.Slice(alloc()), from, dtype.Slice(alloc()), to, 0))
	})
	r.releases("a Group", func(alloc allocator) *coll.Request {
		return r.finished(coll.Group(coll.PlanSend(r.c, dtype.Slice(alloc()), to, 0), coll.PlanRecv(r.c, dtype.Slice(alloc()), from, 0)))
	})
}

func releasedByCollectives(r *tester) {
	sum := kernels.Sum[uint64]()
	for _, algorithm := range []coll.Algorithm{coll.Auto, coll.Ring} {
		r.releases(fmt.Sprint("Allreduce by ", algorithm), func(alloc allocator) *coll.Request {
			r.ok(coll.Allreduce(r.ctx, r.c, alloc(), alloc(), sum, coll.WithAlgorithm(algorithm)))
			return nil
		})
		r.releases(fmt.Sprint("a started Allreduce by ", algorithm), func(alloc allocator) *coll.Request {
			return r.finished(coll.PlanAllreduce(r.c, dtype.Slice(alloc()), dtype.Slice(alloc()), sum, coll.WithAlgorithm(algorithm)))
		})
	}
	r.releases("Bcast", func(alloc allocator) *coll.Request {
		r.ok(coll.Bcast(r.ctx, r.c, alloc(), 0))
		return nil
	})
	r.releases("Alltoallv", func(alloc allocator) *coll.Request {
		r.ok(coll.Alltoallv(r.ctx, r.c, testkit.Several(r.c.Size(), alloc), testkit.Several(r.c.Size(), alloc)))
		return nil
	})
}

func releasedByFailures(r *tester) {
	cancelled := func(what string, plan func(*coll.Comm, allocator) *coll.Plan) {
		r.releases(what, func(alloc allocator) (request *coll.Request) {
			c := r.dup()
			r.meet()
			if r.sends {
				ctx, cancel := context.WithCancel(r.ctx)
				request = plan(c, alloc).Start(ctx)
				time.AfterFunc(time.Millisecond, cancel)
				r.fails(request.Wait(), context.Canceled)
			}
			return request
		})
	}
	cancelled("a cancelled receive", func(c *coll.Comm, alloc allocator) *coll.Plan { return coll.PlanRecv(c, dtype.Slice(alloc()), r.to, 0) })
	cancelled("a cancelled send", func(c *coll.Comm, alloc allocator) *coll.Plan {
		return coll.PlanSend(c, dtype.Slice(alloc()), r.to, 0, coll.Synchronous())
	})
	cancelled("a cancelled Allreduce", func(c *coll.Comm, alloc allocator) *coll.Plan {
		return coll.PlanAllreduce(c, dtype.Slice(alloc()), dtype.Slice(alloc()), kernels.Sum[uint64]())
	})
	r.releases("a mismatched Allreduce", func(alloc allocator) *coll.Request {
		c := r.dup()
		r.meet()
		r.fails(coll.Allreduce(r.ctx, c, alloc(), alloc(), []kernels.Op[uint64]{kernels.Sum[uint64](), kernels.Max[uint64]()}[c.Rank()%2]), coll.ErrMismatch)
		return nil
	})
	r.releases("a mismatched message", func(alloc allocator) *coll.Request {
		c := r.dup()
		r.meet()
		if r.sends {
			coll.Send(r.ctx, c, alloc(), r.to, 0) // it may or may not learn of the mismatch
		}
		if r.receives {
			r.fails(errorOf(coll.Recv(r.ctx, c, alloc()[:0], r.from, 0)), coll.ErrMismatch)
		}
		return nil
	})
}
