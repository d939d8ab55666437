package suite

import (
	"bytes"
	"cmp"
	"context"
	"crypto/subtle"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"unsafe"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

// The sweep's data is slices of one pool of noise, so making and checking it costs no more than a copy,
// on any number of ranks. Rank r's operand of a reduction is stream r XOR stream r+1: the op is XOR,
// so the result over ranks 0 to k is stream 0 XOR stream k+1.

const (
	longestStream = 8 << 20
	streamStarts  = 1 << 20
)

var noise = sync.OnceValue(func() []byte {
	pool := make([]byte, streamStarts+longestStream)
	rand.NewChaCha8([32]byte{}).Read(pool)
	return pool
})

// bytesOf lets one comparison serve elements of every size. They have no padding.
func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*sizeOf[T]())
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

func xorOp[T any]() kernels.Op[T] {
	return kernels.NewOp(kernels.Commutative, func(l, r T) T {
		both := [2]T{l, r}
		subtle.XORBytes(bytesOf(both[:1]), bytesOf(both[:1]), bytesOf(both[1:]))
		return both[0]
	})
}

// A sweptCall is one call of the sweep, as all ranks know it.
type sweptCall struct {
	name    string
	number  int
	root    int
	inPlace bool
	// blockLen returns what one rank sends to another, or for a reduction the length of the other's result.
	blockLen func(from, to int) int
}

func (s *sweptCall) is(names ...string) bool { return operation{Name: s.name}.is(names...) }

// stream returns some bytes of the noise that belongs to a pair of ranks.
func (s *sweptCall) stream(from, to, at, n int) []byte {
	start := testkit.Scramble(testkit.Scramble(s.number*1009+from)+to) % streamStarts
	return noise()[start+at:][:n]
}

// A guarded is a rank's buffer: elements at a stride, with gaps and ends that no call may write.
type guarded[T any] struct {
	memory    []T
	first     int
	stride, n int
}

const guardByte = 0xa5

func newGuarded[T any](n, stride int) guarded[T] {
	g := guarded[T]{make([]T, n*stride+2), 1, stride, n}
	all := bytesOf(g.memory)
	all[0] = guardByte
	for done := 1; done < len(all); done *= 2 {
		copy(all[done:], all[:done])
	}
	return g
}

func (g guarded[T]) sub(from, n int) guarded[T] {
	g.first += from * g.stride
	g.n = n
	return g
}

func (g guarded[T]) cut(lens []int) (blocks []guarded[T]) {
	from := 0
	for _, n := range lens {
		blocks = append(blocks, g.sub(from, n))
		from += n
	}
	return blocks
}

func (g guarded[T]) view() dtype.View[T] {
	if g.stride == 1 || g.n == 0 {
		return dtype.Slice(g.memory[g.first:][:g.n])
	}
	return dtype.NewView(g.memory, g.first, g.n, dtype.Resized(dtype.Elem(), 0, g.stride))
}

// in returns the same elements of another buffer's memory.
func (g guarded[T]) in(memory []T) guarded[T] {
	g.memory = memory
	return g
}

func (g guarded[T]) set(packed []byte) {
	if g.stride == 1 {
		copy(bytesOf(g.memory[g.first:][:g.n]), packed)
		return
	}
	elements := make([]T, g.n)
	copy(bytesOf(elements), packed)
	for i, x := range elements {
		g.memory[g.first+i*g.stride] = x
	}
}

func views[T any](blocks []guarded[T]) []dtype.View[T] {
	return testkit.Numbered(len(blocks), func(i int) dtype.View[T] { return blocks[i].view() })
}

// sent returns the blocks of a rank's src.
func (s *sweptCall) sent(me, ranks, size int) (blocks [][]byte) {
	switch {
	case s.is("Barrier"), s.is("Bcast", "Scatter") && me != s.root:
	case s.is("Scatter", "Alltoall"):
		return testkit.Numbered(ranks, func(to int) []byte { return s.stream(me, to, 0, s.blockLen(me, to)*size) })
	case s.is("Bcast", "Gather", "Allgather"):
		return [][]byte{s.stream(me, 0, 0, s.blockLen(me, 0)*size)}
	case s.is("ReduceScatter"):
		return testkit.Numbered(ranks, func(to int) []byte { return s.reduction(me, me+1, to, s.blockLen(0, to)*size) })
	default:
		return [][]byte{s.reduction(me, me+1, 0, s.blockLen(0, 0)*size)}
	}
	return nil
}

// reduction returns the XOR of a block of the operands of the ranks from first up to end.
func (s *sweptCall) reduction(first, end, block, n int) []byte {
	result := make([]byte, n)
	subtle.XORBytes(result, s.stream(first, block, 0, n), s.stream(end, block, 0, n))
	return result
}

// received returns what the blocks of a rank's dst should become.
func (s *sweptCall) received(me, ranks, size int) [][]byte {
	copied := func(from, to int) []byte { return s.stream(from, to, 0, s.blockLen(from, to)*size) }
	operands := ranks
	switch {
	case s.is("Barrier"), s.is("Reduce", "Gather") && me != s.root, s.is("Bcast") && me == s.root, s.is("Exscan") && me == 0:
		return nil
	case s.is("Bcast"):
		return [][]byte{copied(s.root, 0)}
	case s.is("Scatter"):
		return [][]byte{copied(s.root, me)}
	case s.is("Gather", "Allgather"):
		return testkit.Numbered(ranks, func(from int) []byte { return copied(from, 0) })
	case s.is("Alltoall"):
		return testkit.Numbered(ranks, func(from int) []byte { return copied(from, me) })
	case s.is("ReduceScatter"):
		return [][]byte{s.reduction(0, ranks, me, s.blockLen(0, me)*size)}
	case s.is("Scan"):
		operands = me + 1
	case s.is("Exscan"):
		operands = me
	}
	return [][]byte{s.reduction(0, operands, 0, s.blockLen(0, 0)*size)}
}

// sweepOnce makes a call, and compares all of both buffers' memory with what it should be. Some ranks' are strided.
func sweepOnce[T any](ctx context.Context, c *coll.Comm, s *sweptCall, op kernels.Op[T]) error {
	me, size := c.Rank(), sizeOf[T]()
	lensOf := func(blocks [][]byte) []int {
		return testkit.Numbered(len(blocks), func(i int) int { return len(blocks[i]) / size })
	}
	strideOf := func(which int) int { return max(1, testkit.Scramble(s.number*331+2*me+which)%8-5) }
	sent, received := s.sent(me, c.Size(), size), s.received(me, c.Size(), size)
	srcLens, dstLens := lensOf(sent), lensOf(received)
	src, dst := newGuarded[T](total(srcLens), strideOf(0)), newGuarded[T](total(dstLens), strideOf(1))
	inPlace := s.inPlace && sent != nil && received != nil
	switch {
	case !inPlace:
	case s.is("Gather", "Allgather"):
		src = dst.cut(dstLens)[me]
	case s.is("Scatter", "ReduceScatter"):
		dst = src.cut(srcLens)[me]
	default:
		dst = src
	}
	srcs, dsts := src.cut(srcLens), dst.cut(dstLens)
	for i, block := range srcs {
		block.set(sent[i])
	}
	wantSrc, wantDst := slices.Clone(src.memory), slices.Clone(dst.memory)
	if inPlace {
		wantSrc = wantDst
	}
	for i, block := range dsts {
		block.in(wantDst).set(received[i])
	}

	plan := planSwept(c, s, dst.view(), src.view(), views(dsts), views(srcs), srcLens, op)
	var err error
	if testkit.Scramble(s.number+me)%4 == 0 {
		err = plan.Start(ctx).Wait()
	} else {
		err = plan.Run(ctx)
	}
	err = cmp.Or(err, sameBytes("dst", dst.memory, wantDst), sameBytes("src", src.memory, wantSrc))
	if err != nil {
		return fmt.Errorf("call %d, %s of %d-byte elements, root %d, in place %v: rank %d of %d sends %v and receives %v: %w",
			s.number, s.name, size, s.root, s.inPlace, me, c.Size(), srcLens, dstLens, err)
	}
	return nil
}

func sameBytes[T any](name string, got, want []T) error {
	a, b := bytesOf(got), bytesOf(want)
	if bytes.Equal(a, b) {
		return nil
	}
	at := 0
	for a[at] == b[at] {
		at++
	}
	return fmt.Errorf("element %d of the memory of %s has the byte %#x, want %#x", at/sizeOf[T](), name, a[at], b[at])
}

func planSwept[T any](c *coll.Comm, s *sweptCall, dst, src dtype.View[T], dsts, srcs []dtype.View[T], counts []int, op kernels.Op[T]) *coll.Plan {
	switch s.name {
	case "Allreduce":
		return coll.PlanAllreduce(c, dst, src, op)
	case "Reduce":
		return coll.PlanReduce(c, dst, src, op, s.root)
	case "ReduceScatter", "ReduceScatterv":
		return coll.PlanReduceScatter(c, dst, src, counts, op)
	case "Scan":
		return coll.PlanScan(c, dst, src, op)
	case "Exscan":
		return coll.PlanExscan(c, dst, src, op)
	case "Bcast":
		if c.Rank() == s.root {
			dst = src
		}
		return coll.PlanBcast(c, dst, s.root)
	case "Scatter":
		return coll.PlanScatter(c, dst, src, s.root)
	case "Gather":
		return coll.PlanGather(c, dst, src, s.root)
	case "Allgather":
		return coll.PlanAllgather(c, dst, src)
	case "Alltoall":
		return coll.PlanAlltoall(c, dst, src)
	case "Scatterv":
		return coll.PlanScatterv(c, dst, srcs, s.root)
	case "Gatherv":
		return coll.PlanGatherv(c, dsts, src, s.root)
	case "Allgatherv":
		return coll.PlanAllgatherv(c, dsts, src)
	case "Alltoallv":
		return coll.PlanAlltoallv(c, dsts, srcs)
	}
	return coll.PlanBarrier(c)
}
