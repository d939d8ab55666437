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

// pack copies elements [from, from+n) of a region's loop to adjacent ones, or back.
func pack[T any](spread, packed unsafe.Pointer, loop *shape, from, n int, unpack bool) {
	if body := loop.body; body != nil {
		if row, ok := body.onlyLoop(); ok && n == loop.size() {
			packRows[T](spread, packed, loop.count, loop.stride, row, unpack)
			return
		}
		if loop.count == 1 && body.offsets != nil {
			packIndexed(body.offsets[from:], spread, unsafe.Slice((*one[T])(packed), n), unpack)
			return
		}
	}
	(&packer[T]{spread: spread, packed: packed, unpack: unpack}).walk(loop, from, n)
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
		packIndexed(offsets[from:], unsafe.Add(p.spread, s.offset), unsafe.Slice(element[one[T]](p.packed, p.done), n), p.unpack)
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
		if row, ok := s.body.onlyLoop(); ok {
			packRows[T](unsafe.Add(p.spread, s.offset), unsafe.Add(p.packed, p.done), s.count, s.stride, row, p.unpack)
			p.done += s.size() * sizeOf[T]()
			return
		}
		for item := s.item(0); item.count <= s.count; item.count, item.offset = item.count+1, item.offset+s.stride {
			p.withinItem(&item, 0, s.block)
		}
		return
	}
	spread, packed, bytes := unsafe.Add(p.spread, s.offset), unsafe.Add(p.packed, p.done), s.block*sizeOf[T]()
	p.done += s.count * bytes
	if p.unpack {
		copyBlocks[T](spread, packed, s.count, s.block, s.stride, bytes)
	} else {
		copyBlocks[T](packed, spread, s.count, s.block, bytes, s.stride)
	}
}

// Short blocks move as structs, since the compiler calls memmove for an array.
type (
	two[T any]     struct{ Elements [2]T }
	three[T any]   struct{ Elements [3]T }
	four[T any]    struct{ Elements [4]T }
	eight[T any]   struct{ Elements [8]T }
	sixteen[T any] struct{ Elements [16]T }
)

// A one has five fields, so that the compiler moves it whole. It would move an element of up to four a field at a time.
type one[T any] struct {
	_, _, _, _ struct{}
	Element    T
}

// copyBlocks copies count blocks of adjacent elements. The strides are in bytes.
func copyBlocks[T any](dst, src unsafe.Pointer, count, block, dstStride, srcStride int) {
	size := int(unsafe.Sizeof(*new(T)))
	switch bytes := block * size; {
	case block == 1:
		copyEach[one[T]](dst, src, count, dstStride, srcStride)
	case bytes > mostRowBytes || bytes > mostRowBytes/4 && size < 4:
		copyLong[T](dst, src, count, block, dstStride, srcStride)
	case block == 2:
		copyEach[two[T]](dst, src, count, dstStride, srcStride)
	case block == 3:
		copyEach[three[T]](dst, src, count, dstStride, srcStride)
	case block == 4:
		copyEach[four[T]](dst, src, count, dstStride, srcStride)
	case block < 8 || size >= 16:
		copyRows[four[T]](dst, src, count, bytes, dstStride, srcStride)
	case block < 16 || size >= 4:
		copyRows[eight[T]](dst, src, count, bytes, dstStride, srcStride)
	default:
		copyRows[sixteen[T]](dst, src, count, bytes, dstStride, srcStride)
	}
}

// copyEach copies count > 0 blocks of one type.
func copyEach[Block any](dst, src unsafe.Pointer, count, dstStride, srcStride int) {
	move := func(dst, src unsafe.Pointer) { *(*Block)(dst) = *(*Block)(src) }
	// Each turn leaves a block, so that the pointers stay inside their memory.
	for ; count > 4; count -= 4 {
		move(dst, src)
		move(unsafe.Add(dst, dstStride), unsafe.Add(src, srcStride))
		dst, src = unsafe.Add(dst, 2*dstStride), unsafe.Add(src, 2*srcStride)
		move(dst, src)
		move(unsafe.Add(dst, dstStride), unsafe.Add(src, srcStride))
		dst, src = unsafe.Add(dst, 2*dstStride), unsafe.Add(src, 2*srcStride)
	}
	if count > 2 {
		move(dst, src)
		move(unsafe.Add(dst, dstStride), unsafe.Add(src, srcStride))
		dst, src, count = unsafe.Add(dst, 2*dstStride), unsafe.Add(src, 2*srcStride), count-2
	}
	move(dst, src)
	if count > 1 {
		move(unsafe.Add(dst, dstStride), unsafe.Add(src, srcStride))
	}
}

// Up to mostRowBytes, a call of memmove costs more than its wider moves save.
const mostRowBytes = 512

// copyRows copies rows of so many bytes in chunks, of which the last may overlap the one before.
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

func copyLong[T any](dst, src unsafe.Pointer, count, block, dstStride, srcStride int) {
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
