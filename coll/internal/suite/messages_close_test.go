package suite

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
)

var closeBehaviours = []behaviour{
	{"messages outlive their sender's Close", receiveAfterClose, false},
	{"Close drops unreceived messages", droppedMessages, true},
	{"Close fails open requests", closeFailsRequests, false},
	{"a Send to a closed goroutine fails", sendToClosed, false},
}

func receiveAfterClose(r *tester) {
	lens := []int{0, 1, 512, longestEager, 3}
	if r.sends {
		for i, n := range lens {
			r.send(i, n, i%2)
		}
		r.ok(r.c.Close())
	}
	r.meet()
	if r.receives {
		r.fails(errorOf(coll.Recv(r.ctx, r.c, make([]uint64, 1), r.from, 2)), coll.ErrPeerLost)
		for i, n := range lens {
			r.recv(i, n, i%2)
		}
		r.fails(errorOf(coll.Recv(r.ctx, r.c, make([]uint64, 1), r.from, 0)), coll.ErrPeerLost)
	}
}

// droppedMessages drops more than one backlog in all, so a Send hangs if they still count towards it.
func droppedMessages(r *tester) {
	for range 4 {
		r.c = r.dup()
		for tag := 0; tag < 3 && r.sends; tag++ {
			r.send(0, longestEager, tag)
		}
		r.meet()
		if r.receives {
			r.ok(errorOf(coll.Probe(r.ctx, r.c, r.from, 2)))
		}
		r.meet()
		r.ok(r.c.Close())
	}
}

func closeFailsRequests(r *tester) {
	if !r.sends {
		return
	}
	x := func() dtype.View[int] { return dtype.Slice(make([]int, 1)) }
	requests := []*coll.Request{
		coll.PlanRecv(r.c, x(), r.to, 0).Start(r.ctx),
		coll.PlanRecv(r.c, x(), coll.AnySource, coll.AnyTag).Start(r.ctx),
		coll.Group(coll.PlanRecv(r.c, x(), r.from, 1)).Start(r.ctx),
		r.planSend(0, rendezvous, 0).Start(r.ctx),
		r.planSend(0, 1, 0, coll.Synchronous()).Start(r.ctx),
		coll.PlanBarrier(r.c).Start(r.ctx),
		coll.PlanBarrier(r.c).Start(r.ctx),
	}
	r.ok(r.c.Close())
	for i, request := range requests {
		r.assert(request.Wait() != nil && r.ctx.Err() == nil, "Close did not fail request %d: %v", i, request.Wait())
	}
}

func sendToClosed(r *tester) {
	if r.receives {
		r.ok(r.c.Close())
	}
	r.meet()
	if r.sends && r.oneProcess {
		r.fails(coll.Send(r.ctx, r.c, []int{1}, r.to, 0), coll.ErrPeerLost)
	}
}

func TestMessageToAReturnedGoroutine(t *testing.T) {
	runRanks(t, 2, func(ctx context.Context, c *coll.Comm) error {
		if c.Rank() == 1 {
			return nil
		}
		_, recvErr := coll.Recv(ctx, c, make([]int, 1), 1, 0)
		if sendErr := coll.Send(ctx, c, []int{1}, 1, 0); !errors.Is(recvErr, coll.ErrPeerLost) || !errors.Is(sendErr, coll.ErrPeerLost) {
			return fmt.Errorf("Recv gave %v, and then Send %v", recvErr, sendErr)
		}
		return nil
	})
}
