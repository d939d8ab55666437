package node_test

import (
	"fmt"
	"slices"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/kernels"
)

const elementBytes = 8

// compose takes the halves of a word for the map x -> ax+b. It is associative, and does not commute.
func compose(l, r uint64) uint64 {
	a, b := uint32(l>>32)*uint32(r>>32), uint32(l)*uint32(r>>32)+uint32(r)
	return uint64(a)<<32 | uint64(b)
}

var (
	composition = kernels.NewOp(kernels.Noncommutative, compose)
	element     = buffer.ElementOf[uint64]()
)

// A collective is a call as all members know it.
type collective struct {
	kind     call.Collective
	n        int // elements of the vector or of a block; at most that, if the blocks differ
	root     int
	boundary int // where a second group starts, or 0
	inPlace  bool
	mixed    bool // only the odd members are in place
	serial   bool
	ragged   bool // the blocks of a ReduceScatter differ

	seq  uint64
	size int
}

// input differs by call, sender, receiver and position. Its factor is odd, so no operand is lost in a composition.
func (c *collective) input(from, to, i int) uint64 {
	return call.Mix(c.seq<<48|uint64(from)<<36|uint64(to)<<24|uint64(i), 0) | 1<<32
}

// blockLen returns the elements that one member has for another.
func (c *collective) blockLen(from, to int) int {
	switch {
	case !c.kind.Irregular() && !c.ragged:
		return c.n
	case !c.kind.Scatters():
		to = 0
	case !c.kind.Gathers():
		from = 0
	case c.inPlace:
		from, to = min(from, to), max(from, to)
	}
	return []int{0, min(1, c.n), c.n / 3, c.n}[c.input(from, to, 0)>>40%4]
}

// block returns what one member has for another.
func (c *collective) block(from, to int) []uint64 {
	if !c.kind.Scatters() {
		to = 0
	}
	block := make([]uint64, c.blockLen(from, to))
	for i := range block {
		block[i] = c.input(from, to, i)
	}
	return block
}

func (c *collective) groups(me int) (local, peers call.Range) {
	lower, upper := call.Range{Size: c.boundary}, call.Range{First: c.boundary, Size: c.size - c.boundary}
	switch {
	case c.boundary == 0:
		return upper, upper
	case me < c.boundary:
		return lower, upper
	}
	return upper, lower
}

// sent returns the blocks of a member's src.
func (c *collective) sent(me int) (blocks [][]uint64) {
	switch _, peers := c.groups(me); {
	case c.kind == call.Barrier, c.kind.FromRoot() && me != c.root:
	case c.kind.Scatters():
		for to := peers.First; to < peers.End(); to++ {
			blocks = append(blocks, c.block(me, to))
		}
	default:
		blocks = append(blocks, c.block(me, 0))
	}
	return blocks
}

// received returns what the blocks of a member's dst should become.
func (c *collective) received(me int) (blocks [][]uint64) {
	switch _, peers := c.groups(me); {
	case c.kind == call.Barrier, c.kind.ToRoot() && me != c.root, c.kind == call.Bcast && me == c.root, c.kind == call.Exscan && me == 0:
	case c.kind.FromRoot():
		blocks = append(blocks, c.block(c.root, me))
	case c.kind.Gathers():
		for from := peers.First; from < peers.End(); from++ {
			blocks = append(blocks, c.block(from, me))
		}
	default:
		blocks = append(blocks, c.reduction(me, peers))
	}
	return blocks
}

// lastReduction spares the members of a long Allreduce each working out the same.
var lastReduction struct {
	of       collective
	operands call.Range
	result   []uint64
}

func (c *collective) reduction(me int, peers call.Range) []uint64 {
	operands, to := call.Range{First: peers.First, Size: c.kind.Operands(me, peers.Size)}, 0
	if c.kind.Scatters() {
		to = me
	} else if lastReduction.of == *c && lastReduction.operands == operands {
		return lastReduction.result
	}
	result := c.block(operands.First, me)
	for from := operands.First + 1; from < operands.End(); from++ {
		for i := range result {
			result[i] = compose(result[i], c.input(from, to, i))
		}
	}
	lastReduction.of, lastReduction.operands, lastReduction.result = *c, operands, result
	return result
}

// A part is one member's side of a collective.
type part struct {
	job        call.Job
	src        []uint64
	dsts, want [][]uint64
}

// cut divides memory into blocks as long as some others.
func cut(memory []uint64, like [][]uint64) (blocks [][]uint64) {
	for _, block := range like {
		blocks = append(blocks, memory[:len(block)])
		memory = memory[len(block):]
	}
	return blocks
}

func buffers(blocks [][]uint64) (list []buffer.Buffer) {
	for _, block := range blocks {
		list = append(list, buffer.OfSlice(element, block))
	}
	return list
}

// partOf makes a member's buffers, and the job that package coll would make of them.
func (c *collective) partOf(me int) *part {
	sent, want := c.sent(me), c.received(me)
	src, dst := slices.Concat(sent...), slices.Concat(want...)
	clear(dst)
	wantsInPlace := c.inPlace && (!c.mixed || me%2 == 1)
	inPlace := wantsInPlace && c.boundary == 0 && len(src) > 0 && len(dst) > 0
	switch {
	case !inPlace:
	case c.kind.Gathers() && !c.kind.Scatters():
		src = cut(dst, want)[me]
		copy(src, sent[0])
	case c.kind.FromRoot(), c.kind == call.ReduceScatter && c.root%2 == 0:
		dst = cut(src, sent)[me]
	default: // an odd root has a ReduceScatter put its result at the start of src
		dst = src[:len(dst)]
	}
	p := &part{src: src, dsts: cut(dst, want), want: want}
	p.job = call.Job{
		Signature: call.Signature{Collective: c.kind, Len: c.n, Root: c.root, Reproducible: c.serial},
		Seq:       c.seq, Element: element, Reducer: composition, InPlace: inPlace,
		Dst: buffer.OfSlice(element, dst), Src: buffer.OfSlice(element, src), SrcBlock: c.n, DstBlock: c.n,
	}
	job := &p.job
	job.Local, job.Peers = c.groups(me)
	switch {
	case c.kind == call.ReduceScatter:
		job.Len, job.SrcBlock, job.DstBlock, job.Offsets = len(src), 0, 0, []int{0}
		for rank, block := range sent {
			job.Offsets = append(job.Offsets, job.Offsets[rank]+len(block))
		}
	case c.kind.Irregular():
		if c.kind.Scatters() {
			job.Src, job.Srcs = buffer.Buffer{}, buffers(cut(src, sent))
		}
		if c.kind.Gathers() {
			job.Dst, job.Dsts = buffer.Buffer{}, buffers(p.dsts)
		}
		job.Len, job.SrcBlock, job.DstBlock = call.Varies, job.Src.Len(), job.Dst.Len()
	}
	if c.kind == call.Allgatherv && c.boundary == 0 && c.seq%2 == 0 { // the others are as in a phase
		job.Len = len(dst)
	}
	job.Digest = job.Checksum()
	return p
}

func (c *collective) algorithm(p *part, sharing sched.Sharing) sched.NodeAlgorithm {
	facts := sched.Facts{Params: sched.Params{Size: p.job.Local.Size}, Sharing: sharing}
	facts.Serial = c.serial
	if c.boundary > 0 {
		facts.Remote = p.job.Peers.Size
	}
	facts.SetLength(c.kind, p.job.Len, elementBytes)
	choice, err := sched.Select(c.kind, sched.Device, &facts)
	if err != nil {
		panic(err)
	}
	return choice.Node
}

// checkAndSpoil checks the result and clears the buffers, so that a member that still reads them goes wrong.
func (p *part) checkAndSpoil() error {
	for block, dst := range p.dsts {
		for i, want := range p.want[block] {
			if dst[i] != want {
				return fmt.Errorf("element %d of block %d is %#x, want %#x", i, block, dst[i], want)
			}
		}
		clear(dst)
	}
	clear(p.src)
	return nil
}
