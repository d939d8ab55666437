//go:build !race

package suite

import (
	"cmp"
	"fmt"
	"os"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

func init() {
	memoryBehaviours = append(memoryBehaviours, behaviour{"calls do not allocate", messageAllocations, true})
}

// allocates has the sender and the receiver repeat a call, and each in turn count what its process allocates.
func (r *tester) allocates(what string, most int, call func() error) {
	if r.oneProcess && r.from != r.to {
		most *= 2
	}
	var err error
	again := func() { err = cmp.Or(err, call()) }
	for _, counter := range []int{coll.ProcNull, r.from, r.to} { // the first turn fills the pools
		if r.c.Rank() == counter {
			allocs := fewestAllocations(again)
			r.assert(err != nil || int(allocs) <= most, "%v allocations for %s, want at most %d", allocs, what, most)
			continue
		}
		for range countedCalls {
			again()
		}
	}
	r.ok(err)
}

func messageAllocations(r *tester) {
	if os.Getenv("TEST_TLS") != "" { // crypto/tls allocates for each record
		return
	}
	color := coll.Undefined
	if r.sends || r.receives {
		color = 0
	}
	pair := r.keep(r.c.Split(r.ctx, color, 0))
	if pair == nil {
		return
	}
	peer := pair.Size() - 1 - pair.Rank()
	for _, n := range []int{1, 512, rendezvous} {
		dst, src := make([]uint64, n), make([]uint64, n)
		to, from := dtype.Slice(dst), dtype.Slice(src)
		exchange, sum := coll.PlanSendrecv(pair, to, peer, from, peer, 0), coll.PlanAllreduce(pair, to, from, kernels.Sum[uint64]())
		group := coll.Group(coll.PlanRecv(pair, dtype.Slice(make([]uint64, n)), peer, 0), coll.PlanSend(pair, from, peer, 0), sum)
		size := fmt.Sprint(" of ", 8*n, " bytes")
		if r.from != r.to || n < rendezvous {
			r.allocates("Send and Recv"+size, 0, func() error {
				if r.sends {
					return cmp.Or(coll.Send(r.ctx, pair, src, peer, 0), errorOf(coll.Recv(r.ctx, pair, dst, peer, 0)))
				}
				return cmp.Or(errorOf(coll.Recv(r.ctx, pair, dst, peer, 0)), coll.Send(r.ctx, pair, src, peer, 0))
			})
		}
		r.allocates("Sendrecv"+size, 0, func() error { return errorOf(coll.Sendrecv(r.ctx, pair, dst, peer, src, peer, 0)) })
		r.allocates("a Group's Run"+size, 0, func() error { return group.Run(r.ctx) })
		r.allocates("a started Sendrecv"+size, 1, func() error { return exchange.Start(r.ctx).Wait() })
		r.allocates("a started Allreduce"+size, 1, func() error { return sum.Start(r.ctx).Wait() })
		r.allocates("a started Group"+size, 1, func() error { return group.Start(r.ctx).Wait() })
	}
}
