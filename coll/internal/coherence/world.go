//go:build linux && amd64

package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/kernels"
)

// A world is the ranks of a Case, with their segment and buffers in an arena.
type world struct {
	Case
	arena      *arena
	members    []member
	jobs       []call.Job
	srcs, dsts [][]int64
}

func newWorld(c Case) (*world, error) {
	a, err := newArena(c.Ranks, wholePages(segmentBytes(c))+c.bufferBytes(pageBytes))
	if err != nil {
		return nil, err
	}
	w := &world{Case: c, arena: a}
	for rank := range c.Ranks {
		w.srcs = append(w.srcs, a.takeElements(c.srcLen(rank)))
		w.dsts = append(w.dsts, a.takeElements(c.dstLen(rank)))
		w.jobs = append(w.jobs, newJob(c, w.dsts[rank], w.srcs[rank]))
	}
	facts := sched.Facts{Params: sched.Params{Size: c.Ranks, Commutative: true}, Sharing: c.Sharing, EqualCounts: true}
	facts.SetLength(c.Collective, w.jobs[0].Len, elementBytes)
	choice, err := sched.Select(c.Collective, sched.Device, &facts)
	if err != nil {
		a.close()
		return nil, err
	}
	w.members = attach(c, a.take(segmentBytes(c)), w.jobs, choice.Node)
	return w, nil
}

// newJob returns the job that package coll makes of such arguments.
func newJob(c Case, dst, src []int64) call.Job {
	element, n, kind := buffer.ElementOf[int64](), c.blockLen(), c.Collective
	job := call.Job{
		Signature: call.Signature{Collective: kind, Len: n, Root: root, Commutative: kind.Reduces()},
		Element:   element, Reducer: kernels.Sum[int64](),
		Dst: buffer.OfSlice(element, dst), Src: buffer.OfSlice(element, src), SrcBlock: n, DstBlock: n,
		Local: call.Range{Size: c.Ranks}, Peers: call.Range{Size: c.Ranks},
	}
	blocks := func(all []int64) (list []buffer.Buffer) {
		for block := range slices.Chunk(all, n) {
			list = append(list, buffer.OfSlice(element, block))
		}
		return list
	}
	if kind.Irregular() {
		if kind.Scatters() {
			job.Src, job.Srcs = buffer.OfSlice[int64](element, nil), blocks(src)
		}
		if kind.Gathers() {
			job.Dst, job.Dsts = buffer.OfSlice[int64](element, nil), blocks(dst)
		}
		job.Len, job.SrcBlock, job.DstBlock = call.Varies, job.Src.Len(), job.Dst.Len()
	}
	switch kind {
	case call.Allgatherv:
		job.Len = len(dst)
	case call.ReduceScatter:
		job.Len, job.SrcBlock = len(src), len(src)
		for rank := range c.Ranks + 1 {
			job.Offsets = append(job.Offsets, rank*n)
		}
	}
	job.Digest = job.Checksum()
	return job
}

// input returns the first element of a rank's src in a call. The others count up from it.
func input(seq uint64, rank int) int64 { return int64(call.Mix(call.Mix(0, seq), uint64(rank))) }

// begin rewrites a rank's src for its next call.
func (w *world) begin(rank int) {
	w.jobs[rank].Seq++
	src, first := w.srcs[rank], input(w.jobs[rank].Seq, rank)
	for i := range src {
		src[i] = first + int64(i)
	}
}

// check reads all of a rank's dst, and compares it with what the call should have left.
func (w *world) check(rank int) error {
	kind, seq, n := w.Collective, w.jobs[rank].Seq, w.blockLen()
	var offset int64
	if kind.Scatters() {
		offset = int64(rank * n)
	}
	for block := 0; block*n < len(w.dsts[rank]); block++ {
		first, operands := root, 1
		if kind.Gathers() {
			first = block
		} else if kind.Reduces() {
			first, operands = 0, kind.Operands(rank, w.Ranks)
		}
		var want int64
		for source := first; source < first+operands; source++ {
			want += input(seq, source) + offset
		}
		for i, got := range w.dsts[rank][block*n:][:n] {
			if got != want {
				return fmt.Errorf("call %d: rank %d has %#x at %d, want %#x", seq, rank, got, block*n+i, want)
			}
			want += int64(operands)
		}
	}
	return nil
}

// arrivalOrders returns the ranks ascending, descending and shuffled, always alike.
func arrivalOrders(ranks int) [][]int {
	ascending, descending := make([]int, ranks), make([]int, ranks)
	for i := range ranks {
		ascending[i], descending[i] = i, ranks-1-i
	}
	return [][]int{ascending, descending, rand.New(rand.NewPCG(1, 2)).Perm(ranks)}
}
