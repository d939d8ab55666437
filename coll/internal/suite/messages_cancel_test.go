package suite

import (
	"context"
	"runtime"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
)

var cancelBehaviours = []behaviour{
	{"a cancelled receive leaves the message", cancelledReceive, true},
	{"receives that time out lose nothing", receivesWithTimeouts, true},
	{"a cancelled send breaks the communicator", cancelledSend, true},
	{"a Sendrecv cancelled after its send breaks nothing", cancelledSendrecv, true},
	{"an ended context breaks nothing", endedContext, true},
	{"a deadline gives both tags", deadlineTags, true},
}

func cancelledReceive(r *tester) {
	for i, n := range []int{1, rendezvous} {
		if r.receives {
			ctx, cancel := context.WithCancel(r.ctx)
			started := r.planRecv(make([]uint64, n), 0).Start(ctx)
			time.AfterFunc(time.Millisecond, cancel)
			r.fails(errorOf(coll.Recv(ctx, r.c, make([]uint64, n), coll.AnySource, coll.AnyTag)), context.Canceled)
			r.fails(started.Wait(), context.Canceled)
		}
		var sent *coll.Request
		r.meet()
		if r.sends {
			sent = r.planSend(i, n, 0).Start(r.ctx)
		}
		if r.receives {
			r.recv(i, n, 0)
		}
		r.ok(sent.Wait())
	}
	r.intact()
}

func receivesWithTimeouts(r *tester) {
	count, t := scaled(20_000), testkit.Seeded(r, 1)
	lens := testkit.Several(count, func() int {
		if t.Chance(100) {
			return testkit.Pick(t, 5000, longestEager, rendezvous)
		}
		return t.Between(0, 9)
	})
	wait := func() error { return nil }
	if r.sends {
		wait = background(func() (err error) {
			for i, t := 0, testkit.Seeded(nil, 2); i < count && err == nil; i++ {
				if t.Chance(16) { // a sleep is too coarse to end near a timeout
					for end := time.Now().Add(time.Duration(t.Between(0, 300)) * time.Microsecond); time.Now().Before(end); {
						runtime.Gosched()
					}
				}
				err = coll.Send(r.ctx, r.c, payload(r.from, i, lens[i]), r.to, 0)
			}
			return err
		})
	}
	dst := make([]uint64, rendezvous)
	for i := 0; i < count && r.receives; {
		ctx, cancel := context.WithTimeout(r.ctx, time.Duration(testkit.Pick(t, 200, t.Between(1, 200)))*time.Microsecond)
		status, err := coll.Recv(ctx, r.c, dst, testkit.Pick(t, r.from, coll.AnySource), 0)
		expired := ctx.Err() != nil
		cancel()
		if err == nil {
			r.holds(dst[:status.Len], i, lens[i])
			i++
			continue
		}
		r.fails(err, context.DeadlineExceeded)
		r.assert(expired && r.ctx.Err() == nil, "message %d is lost, or the communicator broken: %v", i, err)
	}
	r.ok(wait())
	r.intact()
}

func cancelledSend(r *tester) {
	for _, n := range []int{1, rendezvous} {
		r.c = r.dup()
		r.meet()
		if r.sends {
			var opts []coll.Option
			if n == 1 {
				opts = append(opts, coll.Synchronous())
			}
			ctx, cancel := context.WithCancel(r.ctx)
			sent := r.planSend(0, n, 0, opts...).Start(ctx)
			cancel()
			r.fails(sent.Wait(), context.Canceled)
		}
		r.fails(coll.Barrier(r.ctx, r.c), context.Canceled)
	}
}

func cancelledSendrecv(r *tester) {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	var exchange *coll.Request
	if r.sends { // nothing comes from the rank after the receiver
		exchange = coll.PlanSendrecv(r.c, dtype.Slice(make([]uint64, 3)), (r.to+1)%r.c.Size(), dtype.Slice(payload(r.from, 0, 3)), r.to, 0).Start(ctx)
	}
	if r.receives {
		r.recv(0, 3, 0)
	}
	r.meet()
	if r.sends {
		r.pending(exchange)
		cancel()
		r.fails(exchange.Wait(), context.Canceled)
	}
	r.intact()
}

func endedContext(r *tester) {
	ended, cancel := context.WithCancel(r.ctx)
	cancel()
	if r.sends {
		for _, n := range []int{1, rendezvous} {
			r.fails(coll.Send(ended, r.c, payload(r.from, 1, n), r.to, 0), context.Canceled)
			r.fails(r.planSend(2, n, 0).Start(ended).Wait(), context.Canceled)
			r.fails(coll.Group(r.planSend(3, n, 0)).Run(ended), context.Canceled)
			r.fails(errorOf(coll.Sendrecv(ended, r.c, make([]uint64, n), r.to, payload(r.from, 4, n), r.to, 0)), context.Canceled)
		}
		r.send(5, 1, 0)
	}
	if r.receives { // also when the message is there
		r.ok(errorOf(coll.Probe(r.ctx, r.c, r.from, 0)))
		r.fails(errorOf(coll.Recv(ended, r.c, make([]uint64, 1), r.from, 0)), context.Canceled)
		r.fails(r.planRecv(make([]uint64, 1), 0).Start(ended).Wait(), context.Canceled)
		r.fails(errorOf(coll.Probe(ended, r.c, r.from, 0)), context.Canceled)
		_, _, err := coll.RecvAppend[uint64](ended, r.c, nil, r.from, 0)
		r.fails(err, context.Canceled)
		r.recv(5, 1, 0)
	}
	r.intact()
}

func deadlineTags(r *tester) {
	var sent *coll.Request
	if r.sends {
		sent = r.planSend(0, 1, 2).Start(r.ctx)
	}
	if r.receives {
		r.ok(errorOf(coll.Probe(r.ctx, r.c, r.from, 2)))
		soon, cancel := context.WithTimeout(r.ctx, 100*time.Millisecond)
		defer cancel()
		r.fails(errorOf(coll.Recv(soon, r.c, make([]uint64, 1), r.from, 1)), context.DeadlineExceeded, "tag 1", "tag 2")
		r.recv(0, 1, 2)
	}
	r.ok(sent.Wait())
	r.intact()
}
