package dtype

import "unsafe"

// Elements move only through typed assignments, which keep the write barriers.

// chunkBytes bounds one memmove, which the runtime cannot preempt.
const chunkBytes = 1 << 20

func element[T any](base unsafe.Pointer, offset int) *T { return (*T)(unsafe.Add(base, offset)) }

// A packer copies between a shape and adjacent elements.
type packer[T any] struct {
	spread, packed unsafe.Pointer
	done           int // bytes of packed
	unpack         bool
}

// walk copies elements [from, from+n) of s, whose offset and stride are in bytes.
func (p *packer[T]) walk(s *shape, from, n int) {
	if from == 0 && n == s.size() {
		p.whole(s)
		return
	}
	rest, within := s.from(from/s.block), from%s.block
	if within > 0 {
		head := min(n, s.block-within)
		p.withinItem(&rest, within, head)
		rest, n = rest.from(1), n-head
	}
	if rest.count = n / s.block; rest.count > 0 {
		p.whole(&rest)
	}
	if rest = rest.from(rest.count); n%s.block > 0 {
		p.withinItem(&rest, 0, n%s.block)
	}
}

// withinItem copies elements [from, from+n) of the first item of s.
func (p *packer[T]) withinItem(s *shape, from, n int) {
	size := sizeOf[T]()
	if s.body == nil {
		p.whole(&shape{offset: s.offset + from*size, count: 1, block: n})
		return
	}
	if offsets := s.body.offsets; offsets != nil {
		item, packed := unsafe.Add(p.spread, s.offset), unsafe.Slice(element[T](p.packed, p.done), n)
		if p.unpack {
			scatter(offsets[from:], item, packed)
		} else {
			gather(offsets[from:], item, packed)
		}
		p.done += n * size
		return
	}
	for i, within := s.body.find(from); n > 0; i, within = i+1, 0 {
		if l := s.body; within == 0 && l.starts != nil && l.ends == nil && l.block.dense() && n >= l.block.block {
			blocks := n / l.block.block
			p.blocksAt(unsafe.Add(p.spread, s.offset), l.starts[i:][:blocks], l.block.block)
			i, n = i+blocks-1, n%l.block.block
			continue
		}
		part := s.inBytes(i, size)
		some := min(n, part.size()-within)
		p.walk(&part, within, some)
		n -= some
	}
}

func (p *packer[T]) whole(s *shape) {
	if s.body != nil {
		for item := s.item(0); item.count <= s.count; item.count, item.offset = item.count+1, item.offset+s.stride {
			p.withinItem(&item, 0, s.block)
		}
		return
	}
	dst := Run[T]{element[T](p.packed, p.done), s.count, s.block, s.block * sizeOf[T]()}
	src := Run[T]{element[T](p.spread, s.offset), s.count, s.block, s.stride}
	if p.done += dst.Count * dst.Stride; p.unpack {
		dst, src = src, dst
	}
	copyRun(dst, src)
}

// copyRun copies between runs of equal Count and Block. It suits inStep.
func copyRun[T any](dst, src Run[T]) bool {
	d, s := unsafe.Pointer(dst.First), unsafe.Pointer(src.First)
	switch dst.Block { // two float64 are the most that the compiler moves in one instruction
	case 1:
		copyEach[T, struct{}](d, s, dst.Count, dst.Stride, src.Stride)
	case 2:
		copyEach[[2]T, struct{}](d, s, dst.Count, dst.Stride, src.Stride)
	case 3:
		copyEach[[2]T, T](d, s, dst.Count, dst.Stride, src.Stride)
	case 4:
		copyEach[[2]T, [2]T](d, s, dst.Count, dst.Stride, src.Stride)
	default:
		if size := sizeOf[T](); size >= 4 && dst.Block >= 8 && dst.Block*size <= mostRowBytes {
			copyRows[struct{ x [8]T }](d, s, dst.Count, dst.Block*size, dst.Stride, src.Stride)
			break
		}
		copyBlocks[T](d, s, dst.Count, dst.Block, dst.Stride, src.Stride)
	}
	return true
}

// copyEach copies blocks that consist of a Head and a Tail.
func copyEach[Head, Tail any](dst, src unsafe.Pointer, count, dstStride, srcStride int) {
	move := func(dst, src unsafe.Pointer) {
		*(*Head)(dst) = *(*Head)(src)
		if head := unsafe.Sizeof(*new(Head)); unsafe.Sizeof(*new(Tail)) > 0 {
			*(*Tail)(unsafe.Add(dst, head)) = *(*Tail)(unsafe.Add(src, head))
		}
	}
	// Each turn leaves a block, so that the pointers stay inside their memory.
	for ; count > 4; count -= 4 {
		move(dst, src)
		move(unsafe.Add(dst, dstStride), unsafe.Add(src, srcStride))
		dst, src = unsafe.Add(dst, 2*dstStride), unsafe.Add(src, 2*srcStride)
		move(dst, src)
		move(unsafe.Add(dst, dstStride), unsafe.Add(src, srcStride))
		dst, src = unsafe.Add(dst, 2*dstStride), unsafe.Add(src, 2*srcStride)
	}
	for i := range count {
		move(unsafe.Add(dst, i*dstStride), unsafe.Add(src, i*srcStride))
	}
}

// Up to mostRowBytes, a call of memmove costs more than its wider moves save.
const mostRowBytes = 512

// copyRows copies rows of so many bytes in chunks, of which the last may overlap the one before.
// A Chunk is a struct, since the compiler calls memmove for an array.
func copyRows[Chunk any](dst, src unsafe.Pointer, count, bytes, dstStride, srcStride int) {
	size := int(unsafe.Sizeof(*new(Chunk)))
	last := bytes - size
	for i := range count {
		to, from := unsafe.Add(dst, i*dstStride), unsafe.Add(src, i*srcStride)
		for at := 0; at < last; at += size {
			*(*Chunk)(unsafe.Add(to, at)) = *(*Chunk)(unsafe.Add(from, at))
		}
		*(*Chunk)(unsafe.Add(to, last)) = *(*Chunk)(unsafe.Add(from, last))
	}
}

func copyBlocks[T any](dst, src unsafe.Pointer, count, block, dstStride, srcStride int) {
	for i := range count {
		copyAdjacent(unsafe.Slice(element[T](dst, i*dstStride), block), unsafe.Slice(element[T](src, i*srcStride), block))
	}
}

func copyAdjacent[T any](dst, src []T) {
	const shortBytes = 4 << 10
	if uintptr(len(dst))*unsafe.Sizeof(dst[0]) <= shortBytes {
		copy(dst, src)
	} else {
		copyBlock(dst, src)
	}
}

// copyBlock recurses, and is never inlined, because its prologue is the preemption point.
//
//go:noinline
func copyBlock[T any](dst, src []T) {
	if half := len(dst) / 2; half*sizeOf[T]() > chunkBytes/2 {
		copyBlock(dst[:half], src[:half])
		copyBlock(dst[half:], src[half:])
		return
	}
	copy(dst, src)
}
