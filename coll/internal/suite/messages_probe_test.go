package suite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/internal/testkit"
)

var probeBehaviours = []behaviour{
	{"Probe describes a message and leaves it", probing, true},
	{"Probe and RecvAppend check their arguments", probeArguments, false},
	{"Probe uses the communicator's ranks", probeRanks, false},
	{"Probe learns that the source is gone", probeLostSource, false},
	{"RecvAppend takes any length", appending, true},
	{"RecvAppend is safe among goroutines", appendingConcurrently, true},
	{"RecvAppend of another type is a mismatch", appendingAnotherType, true},
}

func probing(r *tester) {
	if r.receives {
		_, found, err := coll.TryProbe(r.c, coll.AnySource, coll.AnyTag)
		r.assert(!found && err == nil, "TryProbe gave %v, %v with nothing sent", found, err)
		ctx, cancel := context.WithCancel(r.ctx)
		time.AfterFunc(time.Millisecond, cancel)
		r.fails(errorOf(coll.Probe(ctx, r.c, r.from, 0)), context.Canceled)
	}
	wait := func() error { return nil }
	r.meet()
	if r.sends {
		wait = background(func() error {
			settle() // the probe comes first
			return errors.Join(
				coll.Send(r.ctx, r.c, []int16{1, 2, 3}, r.to, 5),
				coll.Send(r.ctx, r.c, make([][3]float64, 7), r.to, 6),
				coll.Send(r.ctx, r.c, payload(r.from, 0, rendezvous), r.to, 7))
		})
	}
	if r.receives {
		for _, test := range []struct{ from, tag, wantTag, wantLen int }{
			{r.from, 6, 6, 7}, {coll.AnySource, 7, 7, rendezvous}, {r.from, coll.AnyTag, 5, 3}, {coll.AnySource, coll.AnyTag, 5, 3},
		} {
			status, err := coll.Probe(r.ctx, r.c, test.from, test.tag)
			r.ok(err)
			r.status(status, r.from, test.wantTag, test.wantLen)
			again, found, err := coll.TryProbe(r.c, test.from, test.tag)
			r.assert(found && err == nil && again == status, "TryProbe gave %+v, %v, %v after Probe gave %+v", again, found, err, status)
		}
		r.ok(errorOf(coll.Recv(r.ctx, r.c, make([]int16, 3), r.from, 5)))
		r.ok(errorOf(coll.Recv(r.ctx, r.c, make([][3]float64, 7), r.from, 6)))
		r.recv(0, rendezvous, 7)
	}
	r.ok(wait())
	r.intact()
	if r.sends {
		r.send(1, 4, 8)
	}
	if r.receives {
		r.eventually("TryProbe to find the message", func() bool {
			_, found, err := coll.TryProbe(r.c, r.from, 8)
			r.ok(err)
			return found
		})
		r.recv(1, 4, 8)
	}
}

func probeArguments(r *tester) {
	status, err := coll.Probe(r.ctx, r.c, coll.ProcNull, 3)
	r.ok(err)
	r.status(status, coll.ProcNull, coll.AnyTag, 0)
	status, found, err := coll.TryProbe(r.c, coll.ProcNull, 3)
	r.assert(found && err == nil, "TryProbe of ProcNull gave %v, %v", found, err)
	r.status(status, coll.ProcNull, coll.AnyTag, 0)
	got, status, err := coll.RecvAppend(r.ctx, r.c, []int{7}, coll.ProcNull, 3)
	r.assert(err == nil && slices.Equal(got, []int{7}), "RecvAppend from ProcNull gave %v, %v", got, err)
	r.status(status, coll.ProcNull, coll.AnyTag, 0)

	for _, bad := range []struct {
		c         *coll.Comm
		from, tag int
	}{{r.c, r.c.Size(), 0}, {r.c, coll.Root, 0}, {r.c, 0, -2}, {nil, 0, 0}} {
		r.fails(errorOf(coll.Probe(r.ctx, bad.c, bad.from, bad.tag)), coll.ErrArgument)
		_, found, err := coll.TryProbe(bad.c, bad.from, bad.tag)
		r.fails(err, coll.ErrArgument)
		r.assert(!found, "TryProbe failed, and found a message")
		got, _, err := coll.RecvAppend(r.ctx, bad.c, []int{7}, bad.from, bad.tag)
		r.fails(err, coll.ErrArgument)
		r.assert(slices.Equal(got, []int{7}), "RecvAppend failed, and returned %v", got)
	}
	_, _, err = coll.RecvAppend[string](r.ctx, r.c, nil, 0, 0)
	r.fails(err, coll.ErrArgument)
	r.intact()
}

// probeRanks has world rank 0 send to world rank 1, on communicators that number them otherwise.
func probeRanks(r *tester) {
	last := r.c.Size() - 1
	reversed := r.keep(r.c.Split(r.ctx, 0, -r.c.Rank()))
	inter := r.keep(r.c.SplitInter(r.ctx, map[bool]int{false: 1}[r.receives], -r.c.Rank()))
	for _, test := range []struct {
		c        *coll.Comm
		from, to int
	}{{reversed, last, last - 1}, {inter, last - 1, 0}} {
		if r.sends {
			r.ok(coll.Send(r.ctx, test.c, payload(r.from, 0, 2), test.to, 4))
		}
		if !r.receives {
			continue
		}
		for _, from := range []int{coll.AnySource, test.from} {
			status, err := coll.Probe(r.ctx, test.c, from, 4)
			r.ok(err)
			r.status(status, test.from, 4, 2)
		}
		got, status, err := coll.RecvAppend[uint64](r.ctx, test.c, nil, coll.AnySource, coll.AnyTag)
		r.ok(err)
		r.status(status, test.from, 4, 2)
		r.holds(got, 0, 2)
	}
}

func probeLostSource(r *tester) {
	polled := r.dup()
	r.meet()
	if r.sends {
		r.send(0, 3, 1)
		settle()
		r.ok(r.c.Close())
		settle()
		r.ok(polled.Close())
	}
	if !r.receives {
		return
	}
	r.fails(errorOf(coll.Probe(r.ctx, r.c, r.from, 2)), coll.ErrPeerLost)
	status, err := coll.Probe(r.ctx, r.c, r.from, 1)
	r.ok(err)
	r.status(status, r.from, 1, 3)
	r.recv(0, 3, 1)
	got, _, err := coll.RecvAppend(r.ctx, r.c, []int{7}, r.from, 1)
	r.fails(err, coll.ErrPeerLost)
	r.assert(slices.Equal(got, []int{7}), "RecvAppend failed, and returned %v", got)
	r.eventually("TryProbe to fail", func() bool {
		_, _, err = coll.TryProbe(polled, r.from, coll.AnyTag)
		return err != nil
	})
	r.fails(err, coll.ErrPeerLost)
}

func appending(r *tester) {
	lens := []int{0, 1, 7, 600, longestEager, rendezvous, 300_001, 2}
	for _, receiverFirst := range []bool{false, true} {
		wait := func() error { return nil }
		if r.sends {
			wait = background(func() (err error) {
				for i, n := range lens {
					if receiverFirst {
						time.Sleep(2 * time.Millisecond)
					}
					err = errors.Join(err, coll.PlanSend(r.c, filled(payload(r.from, i, n), 1+i%2).view(), r.to, i).Run(r.ctx))
				}
				return err
			})
		}
		got, want := append(make([]uint64, 0, 5), 42), []uint64{42}
		for i := 0; i < len(lens) && r.receives; i++ {
			if !receiverFirst {
				r.ok(errorOf(coll.Probe(r.ctx, r.c, r.from, i)))
			}
			longer, status, err := coll.RecvAppend(r.ctx, r.c, got, []int{r.from, coll.AnySource}[i%2], coll.AnyTag)
			r.ok(err)
			r.status(status, r.from, i, lens[i])
			got, want = longer, append(want, payload(r.from, i, lens[i])...)
			r.assert(slices.Equal(got, want), "wrong contents after message %d", i)
		}
		r.ok(wait())
		r.meet()
	}
}

// appendingConcurrently would catch a Probe followed by a Recv: another goroutine takes the message in between.
func appendingConcurrently(r *tester) {
	const workers, share = 4, 100
	length := func(tag int) int { return []int{tag % 13, 3 * tag, tag % 7, rendezvous * (tag % 5 / 4)}[tag%4] }
	var seen [workers * share]atomic.Int32
	var waits []func() error
	if r.receives {
		waits = testkit.Several(workers, func() func() error {
			return background(func() error {
				for range share {
					got, status, err := coll.RecvAppend[uint64](r.ctx, r.c, nil, coll.AnySource, coll.AnyTag)
					if err != nil || !slices.Equal(got, payload(r.from, status.Tag, length(status.Tag))) || seen[status.Tag].Add(1) > 1 {
						return fmt.Errorf("got %d elements, %+v, %v", len(got), status, err)
					}
				}
				return nil
			})
		})
	}
	for tag := 0; tag < len(seen) && r.sends; tag++ {
		r.send(tag, length(tag), tag)
	}
	for _, wait := range waits {
		r.ok(wait())
	}
}

func appendingAnotherType(r *tester) {
	if r.sends {
		coll.Send(r.ctx, r.c, []float64{1, 2}, r.to, 0) // it may or may not learn of the mismatch
	}
	if r.receives {
		got, _, err := coll.RecvAppend(r.ctx, r.c, []uint64{7}, r.from, 0)
		r.fails(err, coll.ErrMismatch)
		r.assert(slices.Equal(got, []uint64{7}), "RecvAppend failed, and returned %v", got)
	}
}
