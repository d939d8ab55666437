package suite

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

var sendBehaviours = []behaviour{
	{"both ranks send first", bothSendFirst, true},
	{"short sends are buffered", shortSends, true},
	{"strided messages go back and forth", stridedExchanges, false},
	{"long messages go back and forth, among others", longRoundTrips, false},
	{"the backlog is bounded", boundedBacklog, true},
	{"a receive reaches past the backlog", pastTheBacklog, true},
	{"long and Synchronous sends wait for the match", sendsThatWait, true},
	{"Synchronous is ignored without a message", synchronousIgnored, false},
}

func bothSendFirst(r *tester) {
	if !r.sends && !r.receives {
		return
	}
	peer, got := r.from+r.to-r.c.Rank(), make([]int, 1)
	r.ok(coll.Send(r.ctx, r.c, []int{100 + r.c.Rank()}, peer, 0))
	r.ok(errorOf(coll.Recv(r.ctx, r.c, got, peer, 0)))
	r.assert(got[0] == 100+peer, "got %d from rank %d", got[0], peer)
}

// shortSends has lengths on both sides of a cache line and of a page, and then a strided view.
func shortSends(r *tester) {
	lens := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 511, 512, 513, 8192, longestEager}
	if r.sends {
		for i, n := range lens {
			r.send(i, n, i)
		}
		src := filled(payload(r.from, 99, longestEager), -2)
		r.ok(coll.PlanSend(r.c, src.view(), r.to, 99).Run(r.ctx))
		clear(src.memory)
	}
	r.meet()
	if r.receives {
		r.recv(99, longestEager, 99)
		for i, n := range slices.Backward(lens) {
			r.recv(i, n, i)
		}
	}
}

// longRoundTrips has a receive wait for each message, so that it may take the short way.
// Some follow one of the same length, with another tag or on another communicator.
func longRoundTrips(r *tester) {
	other := r.dup()
	if !r.sends && !r.receives {
		return
	}
	const unwritten = 7
	peer, lens := r.from+r.to-r.c.Rank(), []int{0, 5, 1025, 2048, 2049, 8192, 8200, 20_000, longestEager}
	for serial := range 12 * len(lens) {
		n, decoyComm, decoyTag := lens[serial%len(lens)], []*coll.Comm{nil, r.c, other, nil}[serial%4], serial%2
		src, decoy := payload(r.c.Rank(), serial, n), payload(r.c.Rank(), serial+1, n)
		dst := slices.Repeat([]uint64{unwritten}, min(n+2000, longestEager))
		send := func() {
			var opts []coll.Option
			if decoyComm != nil {
				r.ok(coll.Send(r.ctx, decoyComm, decoy, peer, decoyTag))
			} else if serial%8 == 0 {
				opts = append(opts, coll.Synchronous())
			}
			r.ok(coll.Send(r.ctx, r.c, src, peer, 0, opts...))
		}
		if r.sends {
			send()
		}
		status, err := coll.Recv(r.ctx, r.c, dst, peer, 0)
		r.ok(err)
		if r.receives {
			send()
		}
		r.status(status, peer, 0, n)
		want := append(payload(peer, serial, n), slices.Repeat([]uint64{unwritten}, len(dst)-n)...)
		r.assert(slices.Equal(dst, want), "message %d, of %d elements, differs", serial, n)
		if decoyComm != nil {
			r.ok(errorOf(coll.Recv(r.ctx, decoyComm, dst, peer, decoyTag)))
			r.assert(slices.Equal(dst[:n], payload(peer, serial+1, n)), "the message before %d differs", serial)
		}
	}
}

// stridedExchanges has lengths around those of one frame and of an eager message. Its elements
// straddle the pieces of a packed message, and the longest fill more than a piece.
func stridedExchanges(r *tester) {
	if r.sends || r.receives {
		exchangeStrided[[1]uint64](r, 1025, 4480, 4481, 8192, 8193, longestEager, 3*longestEager+1)
		exchangeStrided[[3]uint64](r, 1493, 1494, 5000, 20_000)
		exchangeStrided[[1500]uint64](r, 3, 20)
		exchangeStrided[[5000]uint64](r, 2)
	}
}

func exchangeStrided[T [1]uint64 | [3]uint64 | [1500]uint64 | [5000]uint64](r *tester, lens ...int) {
	peer := r.from + r.to - r.c.Rank()
	spaced := func(rank, n, stride int) ([]T, dtype.View[T]) {
		memory := make([]T, n*stride+1)
		for i := range n {
			for word := range len(memory[0]) {
				memory[i*stride][word] = uint64(rank+1)<<56 | uint64(i)<<16 | uint64(word)
			}
		}
		return memory, dtype.NewView(memory, 0, 1, dtype.Vector(n, 1, stride, dtype.Elem()))
	}
	for _, n := range lens {
		for _, strides := range [][2]int{{2, 3}, {1, 2}, {2, 1}} {
			_, src := spaced(r.c.Rank(), n, strides[0])
			got, dst := spaced(9, n, strides[1])
			want, _ := spaced(peer, n, strides[1])
			r.ok(coll.PlanSendrecv(r.c, dst, peer, src, peer, 0).Run(r.ctx))
			r.assert(slices.Equal(got, want), "%d elements of %T are wrong, from stride %d to %d", n, got[0], strides[0], strides[1])
		}
	}
}

// filled lays out data at a stride.
func filled(data []uint64, stride int) buffer {
	b := newBuffer(len(data), stride)
	for i, x := range data {
		b.memory[b.at(i)] = x
	}
	return b
}

func boundedBacklog(r *tester) {
	for _, n := range []int{0, 100, 8192, longestEager} {
		cost := 8*n + messageOverhead
		count := mostBacklog/cost + 3
		var sent atomic.Int64
		wait := func() error { return nil }
		if r.sends {
			wait = background(func() (err error) {
				for i := 0; i < count && err == nil; i++ {
					err = coll.Send(r.ctx, r.c, payload(r.from, i, n), r.to, i)
					sent.Add(1)
				}
				return err
			})
			r.eventually("a full backlog", func() bool { return int(sent.Load()) >= leastBacklog/cost })
			settle()
			r.assert(int(sent.Load())*cost <= mostBacklog, "%d messages of %d bytes were buffered", sent.Load(), 8*n)
		}
		r.meet()
		for i := 0; i < count && r.receives; i++ {
			r.recv(i, n, i)
		}
		r.ok(wait())
		r.meet()
	}
}

// pastTheBacklog is MPI's rule of progress: a started send and its receive end, whatever lies unreceived before them.
func pastTheBacklog(r *tester) {
	const count, n = 40, 8192
	var sends []*coll.Request
	if r.sends {
		sends = testkit.Numbered(count, func(i int) *coll.Request { return r.planSend(i, n, i).Start(r.ctx) })
	}
	r.meet()
	for i := count - 1; i >= 0 && r.receives; i-- {
		r.recv(i, n, i)
	}
	r.ok(coll.WaitAll(sends...))
}

func sendsThatWait(r *tester) {
	synchronous := []coll.Option{coll.Synchronous()}
	for i, test := range []struct {
		n    int
		opts []coll.Option
	}{{rendezvous, nil}, {300_001, nil}, {0, synchronous}, {1, synchronous}, {5000, synchronous}} {
		var started *coll.Request
		var returned atomic.Bool
		wait := func() error { return nil }
		if r.sends {
			started = r.planSend(i, test.n, 0, test.opts...).Start(r.ctx)
			wait = background(func() error {
				defer returned.Store(true)
				return coll.Send(r.ctx, r.c, payload(r.from, 50+i, test.n), r.to, 1, test.opts...)
			})
		}
		if r.receives { // a probe is no match
			r.ok(errorOf(coll.Probe(r.ctx, r.c, r.from, 0)))
			r.ok(errorOf(coll.Probe(r.ctx, r.c, r.from, 1)))
		}
		r.meet()
		if r.sends {
			r.pending(started)
			r.assert(!returned.Load(), "a Send of %d elements returned unmatched", test.n)
		}
		r.meet()
		if r.receives {
			r.recv(50+i, test.n, 1)
			r.recv(i, test.n, 0)
		}
		r.ok(errors.Join(started.Wait(), wait()))
	}
}

func synchronousIgnored(r *tester) {
	var opts []coll.Option
	if r.receives { // on one rank alone, it must not count as a different call
		opts = append(opts, coll.Synchronous())
	}
	sum, err := coll.AllreduceValue(r.ctx, r.c, 1, kernels.Sum[int](), opts...)
	r.assert(err == nil && sum == r.c.Size(), "got %d, %v", sum, err)
	r.ok(coll.PlanBarrier(r.c, opts...).Start(r.ctx).Wait())
	r.ok(coll.Send(r.ctx, r.c, []int{1}, coll.ProcNull, 0, coll.Synchronous()))
	if r.sends {
		r.send(0, 1, 0)
	}
	if r.receives {
		r.ok(errorOf(coll.Recv(r.ctx, r.c, make([]uint64, 1), r.from, 0, opts...)))
	}
}
