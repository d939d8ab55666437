package main

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/allfold/allfold/bench/internal/layouts"
	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

var collectives = []string{"allreduce", "reduce", "reducescatter", "scan", "bcast", "scatter", "gather", "allgather", "alltoall", "barrier", "local", "pack"}

// period is how soon the inputs repeat. They are small, so that any grouping gives the same result.
const period = 7

type measurement struct {
	bytes     int
	ns        float64
	algorithm coll.Algorithm
}

// A trial is one rank's part in timing one size. The root is rank 0.
type trial[T comparable] struct {
	options
	c     *coll.Comm
	op    kernels.Op[T]
	value func(int) T

	dst, src dtype.View[T]
	block    int
}

func (t *trial[T]) is(names ...string) bool { return slices.Contains(names, t.collective) }

func (t *trial[T]) input(rank, i int) T { return t.value((i + rank) % period / 3) }

func (t *trial[T]) pattern(rank int) (values []T) {
	for i := range period * 512 {
		values = append(values, t.input(rank, i))
	}
	return values
}

func fill[T any](v dtype.View[T], pattern []T) (err error) {
	for at := 0; at < v.Len() && err == nil; at += len(pattern) {
		n := min(len(pattern), v.Len()-at)
		err = dtype.Copy(v.Sub(at, at+n), dtype.Slice(pattern[:n]))
	}
	return err
}

func (t *trial[T]) allocate(bytes int) {
	view := func(l dtype.Layout) dtype.View[T] {
		return dtype.NewView(make([]T, t.offset+l.Extent()), t.offset, 1, l)
	}
	l := layouts.ByName[t.layout](bytes / int(reflect.TypeFor[T]().Size()))
	t.dst, t.src, t.block = view(l), view(l), l.Size()
	if t.is("reducescatter", "scatter", "gather", "allgather", "alltoall") {
		t.block /= t.c.Size()
		t.dst, t.src = t.dst.Sub(0, t.block*t.c.Size()), t.src.Sub(0, t.block*t.c.Size())
	}
	switch {
	case t.inPlace || t.is("bcast"):
		t.dst = t.src
	case t.is("reducescatter", "scatter"):
		t.dst = t.dst.Sub(0, t.block)
	case t.is("gather", "allgather"):
		t.src = t.src.Sub(0, t.block)
	case t.is("pack"):
		t.dst = view(dtype.Contiguous(t.block, dtype.Elem()))
	}
}

// calls returns what is timed: the short form for contiguous data, and else a plan's Run.
func (t *trial[T]) calls(ctx context.Context) (loop, coll.Algorithm) {
	c, op, dst, src := t.c, t.op, t.dst, t.src
	d, _ := dst.Contiguous()
	s, _ := src.Contiguous()
	var opts []coll.Option
	if t.algorithm != "" {
		opts = append(opts, coll.WithAlgorithm(coll.Algorithm(t.algorithm)))
	}
	var short func() error
	var plan *coll.Plan
	switch t.collective {
	case "pack":
		return loopOf(func() error { return dtype.Copy(dst, src) }), ""
	case "local":
		if t.layout != "contiguous" {
			return loopOf(func() error { return kernels.ReduceView(dst, src, dst, op) }), ""
		}
		return func(calls int) (err error) { // as in peer.c, since a closure would be a good part of the time
			for ; calls > 0 && err == nil; calls-- {
				err = kernels.Reduce(d, s, d, op)
			}
			return err
		}, ""
	case "allreduce":
		short, plan = func() error { return coll.Allreduce(ctx, c, d, s, op, opts...) }, coll.PlanAllreduce(c, dst, src, op, opts...)
	case "reduce":
		short, plan = func() error { return coll.Reduce(ctx, c, d, s, op, 0, opts...) }, coll.PlanReduce(c, dst, src, op, 0, opts...)
	case "reducescatter":
		short, plan = func() error { return coll.ReduceScatter(ctx, c, d, s, nil, op, opts...) }, coll.PlanReduceScatter(c, dst, src, nil, op, opts...)
	case "scan":
		short, plan = func() error { return coll.Scan(ctx, c, d, s, op, opts...) }, coll.PlanScan(c, dst, src, op, opts...)
	case "bcast":
		short, plan = func() error { return coll.Bcast(ctx, c, s, 0, opts...) }, coll.PlanBcast(c, src, 0, opts...)
	case "scatter":
		short, plan = func() error { return coll.Scatter(ctx, c, d, s, 0, opts...) }, coll.PlanScatter(c, dst, src, 0, opts...)
	case "gather":
		short, plan = func() error { return coll.Gather(ctx, c, d, s, 0, opts...) }, coll.PlanGather(c, dst, src, 0, opts...)
	case "allgather":
		short, plan = func() error { return coll.Allgather(ctx, c, d, s, opts...) }, coll.PlanAllgather(c, dst, src, opts...)
	case "alltoall":
		short, plan = func() error { return coll.Alltoall(ctx, c, d, s, opts...) }, coll.PlanAlltoall(c, dst, src, opts...)
	case "barrier":
		short, plan = func() error { return coll.Barrier(ctx, c, opts...) }, coll.PlanBarrier(c, opts...)
	}
	if t.layout != "contiguous" {
		return loopOf(func() error { return plan.Run(ctx) }), plan.Algorithm()
	}
	return loopOf(short), plan.Algorithm()
}

// check compares dst, after the first call, with what the serial loop gives.
func (t *trial[T]) check() error {
	me, ranks := t.c.Rank(), t.c.Size()
	if t.is("barrier") || t.is("reduce", "gather") && me > 0 {
		return nil
	}
	if t.is("scan") {
		ranks = me + 1
	}
	srcs, reduced := [][]T{t.pattern(me), t.pattern(me)}, t.pattern(me)
	if !t.is("local") {
		srcs = nil
		for rank := range ranks {
			srcs = append(srcs, t.pattern(rank))
		}
	}
	got, start := make([]T, t.dst.Len()), 0
	if err := cmp.Or(kernels.Fold(reduced, srcs, t.op), dtype.Copy(dtype.Slice(got), t.dst)); err != nil {
		return err
	}
	switch {
	case t.is("reducescatter", "scatter", "alltoall"):
		start = me * t.block
	case t.is("pack"):
		start = me
	}
	reduces := t.is("allreduce", "reduce", "reducescatter", "scan", "local")
	for i, x := range got {
		want := reduced[(start+i)%period]
		if !reduces {
			want = t.input(i/t.block, start+i%t.block)
		}
		if x != want {
			return fmt.Errorf("rank %d: element %d is %v, want %v", me, i, x, want)
		}
	}
	return nil
}

func (t *trial[T]) measure(ctx context.Context, bytes int) (m measurement, err error) {
	t.allocate(bytes)
	pattern := t.pattern(t.c.Rank())
	run, algorithm := t.calls(ctx)
	if err := cmp.Or(fill(t.dst, pattern), fill(t.src, pattern), run(1)); err != nil {
		return m, err
	}
	if err := t.check(); err != nil {
		return m, err
	}
	if plain := run; t.rewrite {
		run = loopOf(func() error { return cmp.Or(fill(t.src, pattern), plain(1)) })
	}
	debug.FreeOSMemory() // now, so that the runtime has nothing to do in the background
	m = measurement{bytes: max(t.dst.Len(), t.src.Len()) * int(reflect.TypeFor[T]().Size()), algorithm: algorithm}
	m.ns, err = medianCall(ctx, t.c, run)
	return m, err
}
