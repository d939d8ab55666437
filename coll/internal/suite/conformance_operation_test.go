package suite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

// An operation is one collective call, as all ranks know it. Its root is on side 0.
type operation struct {
	Name         string
	Algorithm    coll.Algorithm
	Len, Root    int
	Irregular    int // if not 0, it seeds unequal counts
	Ordered      bool
	Reproducible bool
	InPlace      int // 1 on all ranks, 2 on the odd ones; 3 is 1 with ReduceScatter's result at the start
	Form         int // rank r uses forms[(Form+r*Form/3)%3], so from 3 on they differ
}

const (
	shortForm = iota
	planForm
	requestForm
)

// affineWord composes two affine maps, each packed in a word.
func affineWord(l, r uint64) uint64 {
	both := testkit.Compose(testkit.Affine{A: uint32(l), B: uint32(l >> 32)}, testkit.Affine{A: uint32(r), B: uint32(r >> 32)})
	return uint64(both.B)<<32 | uint64(both.A)
}

var orderedOp = kernels.NewOp(kernels.Noncommutative, affineWord)

func word(side, rank, i int) uint64 {
	return uint64(testkit.Scramble(i*1000+side*500+rank))*0x10000000f | 1
}

// A buffer is n elements at some stride, amid gaps, beside what all of that should become.
type buffer struct {
	memory, want      []uint64
	origin, stride, n int
}

func newBuffer(n, stride int) buffer {
	memory := slices.Repeat([]uint64{0xdead}, max(stride, -stride)*n+4)
	return buffer{memory, slices.Clone(memory), 2 + max(0, -stride*(n-1)), stride, n}
}

func (b buffer) at(i int) int { return b.origin + i*b.stride }

func (b buffer) sub(from, n int) buffer {
	b.origin, b.n = b.at(from), n
	return b
}

func (b buffer) cut(lens []int) (blocks []buffer) {
	from := 0
	for _, n := range lens {
		blocks, from = append(blocks, b.sub(from, n)), from+n
	}
	return blocks
}

func (b buffer) slice() []uint64 {
	if b.n == 0 {
		return nil
	}
	return b.memory[b.origin:][:b.n]
}

// view makes some long buffers a Concat of three.
func (b buffer) view() dtype.View[uint64] {
	if b.n > 1000 && (b.origin+b.n)%3 == 0 {
		return dtype.Concat(each(b.cut([]int{b.n / 3, 5, b.n - b.n/3 - 5}), buffer.plainView)...)
	}
	return b.plainView()
}

func (b buffer) plainView() dtype.View[uint64] {
	return dtype.NewView(b.memory, b.origin, b.n, dtype.Resized(dtype.Elem(), 0, b.stride))
}

func each[T any](blocks []buffer, as func(buffer) T) []T {
	return testkit.Numbered(len(blocks), func(i int) T { return as(blocks[i]) })
}

func total(lens []int) (sum int) {
	for _, n := range lens {
		sum += n
	}
	return sum
}

// A part is one rank's side of an operation, with the serial loop's answer.
type part struct {
	operation
	c                 *coll.Comm
	side, other, root int
	form              int
	op                kernels.Op[uint64]
	dst, src          buffer
	dsts, srcs        []buffer
	counts            []int
	via               string // the Name, or the call that stands in for Alltoallv
	planHalo          func() *coll.Plan
}

func (o operation) is(names ...string) bool {
	return slices.Contains(names, strings.TrimSuffix(o.Name, "v"))
}

// blockLen is what a rank sends to one of the other side.
func (p *part) blockLen(side, from, to int) int {
	switch {
	case p.is("Barrier"):
		return 0
	case !strings.HasSuffix(p.Name, "v") && p.is("Alltoall", "Allgather") && side == 1 && p.Irregular%2 == 1:
		return p.Len / 2 // the directions may differ
	case !strings.HasSuffix(p.Name, "v"):
		return p.Len
	case p.is("Gather", "Allgather"):
		to = 0
	case p.InPlace > 0:
		from, to = min(from, to), max(from, to)
	}
	return testkit.Scramble(p.Irregular+side+7*from+131*to) % 3 * p.Len
}

func (p *part) reduceScatterCounts() []int {
	sum := p.Len * p.c.Size() * max(1, p.c.RemoteSize())
	counts := slices.Repeat([]int{sum / p.c.Size()}, p.c.Size())
	for i := 0; p.Irregular != 0 && i < len(counts); i++ {
		moved := counts[i] * (testkit.Scramble(p.Irregular+i+p.side) % 3) / 2
		counts[i] -= moved
		counts[testkit.Scramble(p.Irregular*i)%len(counts)] += moved
	}
	return counts
}

func (o operation) on(c *coll.Comm, side int) *part {
	via, isAlltoallv := strings.CutSuffix(o.Name, " Alltoallv")
	if isAlltoallv {
		o.Name, o.InPlace = "Alltoallv", 0
	}
	p := &part{operation: o, c: c, side: side, root: o.Root, form: (o.Form + c.Rank()*(o.Form/3)) % 3, op: kernels.Sum[uint64](), via: via}
	switch via {
	case "Sparse", "Object":
		p.form = shortForm
	case "Neighbor":
		p.form = max(p.form, planForm)
	case "Halo":
		p.form = max(p.form, planForm)
		p.halo()
		return p
	}
	combine := func(l, r uint64) uint64 { return l + r }
	if o.Ordered {
		p.op, combine = orderedOp, affineWord
	}
	me, peers, inter := c.Rank(), c.Size(), c.RemoteSize() > 0
	isRoot := side == 0 && me == o.Root
	if inter {
		peers, p.other, p.InPlace = c.RemoteSize(), 1-side, 0
		if isRoot {
			p.root = coll.Root
		} else if side == 0 {
			p.root = coll.ProcNull
		}
	}
	leaf := !inter || side == 1
	sends := !o.is("Bcast", "Scatter", "Reduce", "Gather") || o.is("Bcast", "Scatter") && isRoot || o.is("Reduce", "Gather") && leaf
	receives := !o.is("Bcast", "Scatter", "Reduce", "Gather") || o.is("Reduce", "Gather") && isRoot || o.is("Scatter") && leaf || o.is("Bcast") && leaf && !isRoot

	// sent lists the blocks of a rank's src, which has one for each of so many ranks if it deals them.
	sent := func(side, from, ranks int) []int {
		if o.is("ReduceScatter") {
			return []int{total(p.counts)}
		}
		if !o.is("Scatter", "Alltoall") {
			ranks = 1
		}
		return testkit.Numbered(ranks, func(to int) int { return p.blockLen(side, from, to) })
	}
	if o.is("ReduceScatter") {
		p.counts = p.reduceScatterCounts()
	}
	first, end := 0, peers
	switch {
	case !receives:
		end = 0
	case o.is("Bcast", "Scatter"):
		first, end = o.Root, o.Root+1
	case o.is("Scan"):
		end = me + 1
	case o.is("Exscan"):
		end = me
	}
	var answer []uint64
	var srcLens, dstLens []int
	for from := first; from < end; from++ {
		lens, mine := sent(p.other, from, c.Size()), 0
		if o.is("ReduceScatter") {
			lens = p.counts
		}
		if o.is("Scatter", "Alltoall", "ReduceScatter") {
			mine = me
		}
		start := total(lens[:mine])
		block := testkit.Numbered(lens[mine], func(i int) uint64 { return word(p.other, from, start+i) })
		if from == first || o.is("Gather", "Allgather", "Alltoall") {
			answer, dstLens = append(answer, block...), append(dstLens, len(block))
			continue
		}
		for i := range block {
			answer[i] = combine(answer[i], block[i])
		}
	}
	if sends {
		srcLens = sent(side, me, peers)
	}
	p.lay(srcLens, dstLens)
	for i := range p.src.n {
		p.src.memory[p.src.at(i)], p.src.want[p.src.at(i)] = word(side, me, i), word(side, me, i)
	}
	for i, x := range answer {
		p.dst.want[p.dst.at(i)] = x
	}
	return p
}

// lay makes the buffers, one inside the other if the call is in place.
func (p *part) lay(srcLens, dstLens []int) {
	me, strides := p.c.Rank(), []int{1, 1}
	if p.form != shortForm {
		strides = [][]int{{2, 1}, {-1, 3}, {1, -2}, {1, 1}}[(me+p.Len)%4]
	}
	p.src, p.dst = newBuffer(total(srcLens), strides[0]), newBuffer(total(dstLens), strides[1])
	switch {
	case p.InPlace == 0 || p.InPlace == 2 && me%2 == 0 || srcLens == nil || dstLens == nil:
	case p.is("Gather", "Allgather"):
		p.src = p.dst.cut(dstLens)[me]
	case p.is("Scatter"):
		p.dst = p.src.cut(srcLens)[me]
	case p.is("ReduceScatter") && p.InPlace != 3:
		p.dst = p.src.cut(p.counts)[me]
	default:
		p.dst = p.src.sub(0, p.dst.n)
	}
	p.srcs, p.dsts = p.src.cut(srcLens), p.dst.cut(dstLens)
}

func (p *part) options() []coll.Option {
	opts := []coll.Option{coll.WithAlgorithm(p.Algorithm)}
	if p.Reproducible {
		opts = append(opts, coll.Reproducible())
	}
	return opts
}

func (p *part) bcastBuffer() buffer {
	if p.src.n > 0 {
		return p.src
	}
	return p.dst
}

func (p *part) call(ctx context.Context) error {
	c, dst, src, opts := p.c, p.dst.slice(), p.src.slice(), p.options()
	dsts, srcs := each(p.dsts, buffer.slice), each(p.srcs, buffer.slice)
	return map[string]func() error{
		"Barrier":       func() error { return coll.Barrier(ctx, c, opts...) },
		"Allreduce":     func() error { return coll.Allreduce(ctx, c, dst, src, p.op, opts...) },
		"Reduce":        func() error { return coll.Reduce(ctx, c, dst, src, p.op, p.root, opts...) },
		"ReduceScatter": func() error { return coll.ReduceScatter(ctx, c, dst, src, p.counts, p.op, opts...) },
		"Scan":          func() error { return coll.Scan(ctx, c, dst, src, p.op, opts...) },
		"Exscan":        func() error { return coll.Exscan(ctx, c, dst, src, p.op, opts...) },
		"Bcast":         func() error { return coll.Bcast(ctx, c, p.bcastBuffer().slice(), p.root, opts...) },
		"Scatter":       func() error { return coll.Scatter(ctx, c, dst, src, p.root, opts...) },
		"Gather":        func() error { return coll.Gather(ctx, c, dst, src, p.root, opts...) },
		"Allgather":     func() error { return coll.Allgather(ctx, c, dst, src, opts...) },
		"Alltoall":      func() error { return coll.Alltoall(ctx, c, dst, src, opts...) },
		"Scatterv":      func() error { return coll.Scatterv(ctx, c, dst, srcs, p.root, opts...) },
		"Gatherv":       func() error { return coll.Gatherv(ctx, c, dsts, src, p.root, opts...) },
		"Allgatherv":    func() error { return coll.Allgatherv(ctx, c, dsts, src, opts...) },
		"Alltoallv":     func() error { return coll.Alltoallv(ctx, c, dsts, srcs, opts...) },
		"Sparse":        func() error { return p.alltoallvOfAnyLengths(ctx) },
		"Object":        func() error { return p.alltoallvOfAnyLengths(ctx) },
	}[p.via]()
}

func (p *part) plan() *coll.Plan {
	c, dst, src, opts := p.c, p.dst.view(), p.src.view(), p.options()
	dsts, srcs := each(p.dsts, buffer.view), each(p.srcs, buffer.view)
	return map[string]func() *coll.Plan{
		"Barrier":       func() *coll.Plan { return coll.PlanBarrier(c, opts...) },
		"Allreduce":     func() *coll.Plan { return coll.PlanAllreduce(c, dst, src, p.op, opts...) },
		"Reduce":        func() *coll.Plan { return coll.PlanReduce(c, dst, src, p.op, p.root, opts...) },
		"ReduceScatter": func() *coll.Plan { return coll.PlanReduceScatter(c, dst, src, p.counts, p.op, opts...) },
		"Scan":          func() *coll.Plan { return coll.PlanScan(c, dst, src, p.op, opts...) },
		"Exscan":        func() *coll.Plan { return coll.PlanExscan(c, dst, src, p.op, opts...) },
		"Bcast":         func() *coll.Plan { return coll.PlanBcast(c, p.bcastBuffer().view(), p.root, opts...) },
		"Scatter":       func() *coll.Plan { return coll.PlanScatter(c, dst, src, p.root, opts...) },
		"Gather":        func() *coll.Plan { return coll.PlanGather(c, dst, src, p.root, opts...) },
		"Allgather":     func() *coll.Plan { return coll.PlanAllgather(c, dst, src, opts...) },
		"Alltoall":      func() *coll.Plan { return coll.PlanAlltoall(c, dst, src, opts...) },
		"Scatterv":      func() *coll.Plan { return coll.PlanScatterv(c, dst, srcs, p.root, opts...) },
		"Gatherv":       func() *coll.Plan { return coll.PlanGatherv(c, dsts, src, p.root, opts...) },
		"Allgatherv":    func() *coll.Plan { return coll.PlanAllgatherv(c, dsts, src, opts...) },
		"Alltoallv":     func() *coll.Plan { return coll.PlanAlltoallv(c, dsts, srcs, opts...) },
		"Neighbor":      p.planNeighbors,
		"Halo":          p.planHalo,
	}[p.via]()
}

// begin makes the call, and returns what waits for it.
func (p *part) begin(ctx context.Context) (wait func() error) {
	var err error
	switch p.form {
	case requestForm:
		return p.plan().Start(ctx).Wait
	case planForm:
		err = p.plan().Run(ctx)
	default:
		err = p.call(ctx)
	}
	return func() error { return err }
}

// verify compares all the memory. After a failure, dst may hold anything.
func (p *part) verify(failed bool) error {
	for i := 0; failed && i < p.dst.n; i++ {
		p.dst.memory[p.dst.at(i)] = p.dst.want[p.dst.at(i)]
	}
	for _, b := range []buffer{p.dst, p.src} {
		for i, got := range b.memory {
			if got != b.want[i] {
				return fmt.Errorf("%+v, rank %d of %d, side %d: word %d is %#x, want %#x", p.operation, p.c.Rank(), p.c.Size(), p.side, i, got, b.want[i])
			}
		}
	}
	return nil
}
