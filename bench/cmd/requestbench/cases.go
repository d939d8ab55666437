//go:build unix

package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

var sum = kernels.Sum[float64]()

func floats(n int) dtype.View[float64] { return dtype.Slice(slices.Repeat([]float64{1}, n)) }

// perRequest starts each phase's plans, with a barrier between phases, and then waits for them all.
func (b *bench) perRequest(phases ...[]*coll.Plan) float64 {
	var requests []*coll.Request
	micros := b.micros(func() {
		requests = requests[:0]
		for i, plans := range phases {
			if i > 0 {
				check(coll.Barrier(b.ctx, b.c))
			}
			for _, p := range plans {
				requests = append(requests, p.Start(b.ctx))
			}
		}
		check(coll.WaitAll(requests...))
	})
	return micros / float64(len(requests))
}

// transfers plans n one-element sends to the peer, and their receives in some order of tags.
func (b *bench) transfers(comms []*coll.Comm, n int, order string) (receives, sends []*coll.Plan) {
	dst, src := floats(n), floats(n)
	for tag := range n {
		c := comms[tag%len(comms)]
		receives = append(receives, coll.PlanRecv(c, dst.Sub(tag, tag+1), b.peer, tag))
		sends = append(sends, coll.PlanSend(c, src.Sub(tag, tag+1), b.peer, tag))
	}
	switch order {
	case "reversed":
		slices.Reverse(receives)
	case "shuffled":
		rand.New(rand.NewPCG(1, 0)).Shuffle(n, func(i, j int) { receives[i], receives[j] = receives[j], receives[i] })
	}
	return receives, sends
}

func (b *bench) openRequests() {
	const unit = "µs a request"
	var comms []*coll.Comm
	spread := func() []*coll.Comm {
		for len(comms) < *commsInUse {
			comms = append(comms, must(b.c.Dup(b.ctx)))
		}
		return comms
	}
	for _, n := range []int{1000, *mostOpen} {
		for _, order := range []string{"in-order", "reversed", "shuffled"} {
			b.report(fmt.Sprint("open/", n, "/receives-first/", order), unit, func() float64 {
				return b.perRequest(b.transfers([]*coll.Comm{b.c}, n, order))
			})
			b.report(fmt.Sprint("open/", n, "/sends-first/", order), unit, func() float64 {
				receives, sends := b.transfers([]*coll.Comm{b.c}, n, order)
				return b.perRequest(sends, receives)
			})
		}
	}
	b.report(fmt.Sprint("comms/", *commsInUse, "/messages"), unit, func() float64 {
		return b.perRequest(b.transfers(spread(), *mostOpen, "shuffled"))
	})
	b.report(fmt.Sprint("comms/", *commsInUse, "/allreduces"), unit, func() float64 {
		plans, dst, src := make([]*coll.Plan, *mostOpen), floats(*mostOpen), floats(1)
		for i := range plans {
			plans[i] = coll.PlanAllreduce(spread()[i%*commsInUse], dst.Sub(i, i+1), src, sum)
		}
		return b.perRequest(plans)
	})
	for _, c := range comms {
		check(c.Close())
	}
}

func (b *bench) unrelatedReceives() {
	dst, src := make([]float64, 1), make([]float64, 1)
	for _, test := range []struct {
		name           string
		posted, parked int
	}{{"alone", 0, 0}, {"1000-posted", 1000, 0}, {"parked-goroutine", 0, 1}} {
		b.report("sendrecv/"+test.name, "µs", func() float64 {
			ctx, cancel := context.WithCancel(b.ctx)
			var idle []*coll.Request
			for i := range test.posted {
				idle = append(idle, coll.PlanRecv(b.c, floats(1), b.peer, 1+i).Start(ctx))
			}
			var parked sync.WaitGroup
			for range test.parked {
				parked.Go(func() { coll.Recv(ctx, b.c, make([]float64, 1), b.peer, 1) })
			}
			micros := b.micros(func() { must(coll.Sendrecv(b.ctx, b.c, dst, b.peer, src, b.peer, 0)) })
			cancel()
			parked.Wait()
			coll.WaitAll(idle...) // all are cancelled
			return micros
		})
	}
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

func (b *bench) polling() {
	for _, n := range []int{1, 8192} {
		plan := coll.PlanAllreduce(b.c, floats(n), floats(n), sum)
		poll := func(name string, spin func(*coll.Request)) {
			b.report(fmt.Sprint("iallreduce/", 8*n, "B/", name), "µs", func() float64 {
				return b.micros(func() {
					r := plan.Start(b.ctx)
					spin(r)
					check(r.Wait())
				})
			})
		}
		poll("wait", func(*coll.Request) {})
		poll("test", func(r *coll.Request) {
			for !must(r.Test()) {
			}
		})
		poll("done-each-time", func(r *coll.Request) {
			for !isClosed(r.Done()) {
			}
		})
		poll("done-once", func(r *coll.Request) {
			for done := r.Done(); !isClosed(done); {
			}
		})
	}
}

func (b *bench) halo() {
	const pieces = 8
	for _, n := range []int{1, 512, 16384} {
		plans := make([]*coll.Plan, 2*pieces)
		for tag := range pieces {
			plans[tag], plans[pieces+tag] = coll.PlanRecv(b.c, floats(n), b.peer, tag), coll.PlanSend(b.c, floats(n), b.peer, tag)
		}
		group, name := coll.Group(plans...), fmt.Sprint("halo/", pieces, "x", 8*n, "B/")
		b.report(name+"group", "µs", func() float64 { return b.micros(func() { check(group.Run(b.ctx)) }) })
		b.report(name+"requests", "µs", func() float64 { return 2 * pieces * b.perRequest(plans) })
	}
}

// overlap times a long Allreduce while the rank computes. Until the request is
// done the rank reads only a channel, so the library must advance it unaided.
func (b *bench) overlap() {
	const n = 32 << 20 / 8
	measure := func(name string, call func(*coll.Plan)) {
		b.report("overlap/32MiB/"+name, "ms", func() float64 {
			plan := coll.PlanAllreduce(b.c, floats(n), floats(n), sum)
			return b.micros(func() { call(plan) }) / 1000
		})
	}
	measure("alone", func(p *coll.Plan) { check(p.Run(b.ctx)) })
	measure("computing", func(p *coll.Plan) {
		r, x := p.Start(b.ctx), 2.0
		for done := r.Done(); !isClosed(done); {
			for range 1000 {
				x = math.Sqrt(x + 1)
			}
		}
		runtime.KeepAlive(x)
		check(r.Wait())
	})
}

func cpuTime() time.Duration {
	var u syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &u))
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

// idle has rank 0 sleep while the others wait. It samples the middle of the wait, to leave out its start and its end.
func (b *bench) idle() {
	const margin, window = 500 * time.Millisecond, 2 * time.Second
	measure := func(name string, wait func()) {
		b.report(fmt.Sprint("idle/", b.c.Size(), "-ranks/", name), "cores", func() float64 {
			check(coll.Barrier(b.ctx, b.c))
			cores := make(chan float64)
			time.AfterFunc(margin, func() {
				before, begin := cpuTime(), time.Now()
				time.Sleep(window)
				cores <- float64(cpuTime()-before) / float64(time.Since(begin)) / float64(b.ranksHere)
			})
			if b.c.Rank() == 0 || name == "sleep" {
				time.Sleep(window + 2*margin)
			}
			wait()
			return must(coll.AllreduceValue(b.ctx, b.c, <-cores, sum))
		})
	}
	measure("sleep", func() {})
	measure("barrier", func() { check(coll.Barrier(b.ctx, b.c)) })
	measure("recv-any-source", func() {
		if b.c.Rank() > 0 {
			must(coll.Recv[int](b.ctx, b.c, nil, coll.AnySource, 0))
			return
		}
		for to := 1; to < b.c.Size(); to++ {
			check(coll.Send[int](b.ctx, b.c, nil, to, 0))
		}
	})
}
