package kernels

import (
	"sync"
	"unsafe"
)

const (
	// chunkBytes bounds one call of assembly, which the runtime cannot preempt.
	chunkBytes = 256 << 10
	// tileBytes lets a few operands share the first-level cache.
	tileBytes = 4 << 10
)

func chunkLen(size int) int { return max(1, chunkBytes/max(1, size)) }
func tileLen(size int) int  { return max(1, tileBytes/max(1, size)) }

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

func base[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

// as reads x as another type of the same layout.
func as[To, From any](x From) To { return *(*To)(unsafe.Pointer(&x)) }

// forAssembly hides p from escape analysis, which cannot know that a func value is assembly, and keeps nothing.
func forAssembly[T any](p *T) unsafe.Pointer { return hide(unsafe.Pointer(p)) }

// hide must make no call: the stack may move in one, and address would not follow it.
// So it is kept from the checks that -race and -d=checkptr insert.
//
//go:nosplit
//go:nocheckptr
//go:norace
func hide(p unsafe.Pointer) unsafe.Pointer {
	address := uintptr(p)
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}

// forBuiltinCode does the same for a func value of this package that keeps nothing.
func forBuiltinCode[T any](p *T) *T { return (*T)(forAssembly(p)) }

// forBuiltin does the same for a slice that only a built-in op gets.
func forBuiltin[T any](s []T) []T {
	return unsafe.Slice((*T)(forAssembly(unsafe.SliceData(s))), len(s))
}

// These are room on the stack for so many bytes, from the start of a cache line.
type (
	fewElements  [fewBytes + cacheLine]byte
	moreElements [moreBytes + cacheLine]byte
)

// Clearing more than fewBytes costs about as much as borrowing.
const fewBytes, moreBytes = 256, 1024

// lineIn returns that start, for assembly. A vector that is stored across two lines has to reach the cache before it can be loaded.
func lineIn[Room fewElements | moreElements](room *Room) unsafe.Pointer {
	first := hide(unsafe.Pointer(room))
	return unsafe.Add(first, -uintptr(first)%cacheLine)
}

// bytesAfter returns the element so many bytes after p.
func bytesAfter[T any](p *T, bytes int) *T { return (*T)(unsafe.Add(unsafe.Pointer(p), bytes)) }

// reinterpret reads x's memory as elements of another type, of the same size.
func reinterpret[To, From any](x []From) []To { return unsafe.Slice((*To)(base(x)), len(x)) }

func pointer[T any](p *T) unsafe.Pointer { return unsafe.Pointer(p) }

// within reports whether a and b differ, by at most so many bytes.
func within(a, b unsafe.Pointer, bytes uintptr) bool {
	return a != b && uintptr(a)-uintptr(b)+bytes <= 2*bytes
}

// straddle reports whether two stretches of one length overlap without being the same.
func straddle(a, b unsafe.Pointer, bytes int) bool {
	return bytes > 0 && within(a, b, uintptr(bytes)-1)
}

// meet reports whether two stretches of so many bytes share one.
func meet(a, b unsafe.Pointer, aBytes, bBytes uintptr) bool {
	return aBytes != 0 && bBytes != 0 && uintptr(b)-uintptr(a)+bBytes-1 < aBytes+bBytes-1
}

// reduceSlices is Reduce with arguments that fit in registers. All that is unusual happens elsewhere.
func (k *kernel) reduceSlices(dst, left, right unsafe.Pointer, n, leftLen, rightLen int) error {
	if k != nil && k.err == nil && leftLen == n && rightLen == n && !raceEnabled {
		if last := uintptr(n*k.size) - 1; last < chunkBytes && !within(dst, left, last) && !within(dst, right, last) {
			k.contiguous(dst, left, right, n)
			return nil
		}
	}
	return k.checkAndReduce(dst, left, right, n, leftLen, rightLen)
}

func (k *kernel) checkAndReduce(dst, left, right unsafe.Pointer, n, leftLen, rightLen int) error {
	switch {
	case k.check() != nil:
		return k.check()
	case leftLen != n || rightLen != n:
		return lengthError(n, leftLen, rightLen)
	case straddle(dst, left, n*k.size):
		return overlapError("left")
	case straddle(dst, right, n*k.size):
		return overlapError("right")
	}
	k.reduce(dst, left, right, n)
	return nil
}

// reduce runs the contiguous kernel over any number of elements.
func (k *kernel) reduce(dst, left, right unsafe.Pointer, n int) {
	for done, step := 0, chunkLen(k.size); done < n; done += step {
		at := done * k.size
		k.reduceChunk(unsafe.Add(dst, at), unsafe.Add(left, at), unsafe.Add(right, at), min(step, n-done))
	}
}

// reduceChunk is never inlined because its prologue is the preemption point.
//
//go:noinline
func (k *kernel) reduceChunk(dst, left, right unsafe.Pointer, n int) {
	if raceEnabled && k.assembly {
		reportAccess(dst, n*k.size, left, right, n*k.size)
	}
	k.contiguous(dst, left, right, n)
}

// newTiles returns a pool of scratch tiles. They are typed, so T may hold pointers.
func newTiles[T any]() *sync.Pool {
	return &sync.Pool{New: func() any { return base(make([]T, tileLen(sizeOf[T]()))) }}
}

func borrowTile[T any](k *kernel) []T {
	return unsafe.Slice((*T)(k.tiles.Get().(unsafe.Pointer)), tileLen(sizeOf[T]()))
}

func returnTile[T any](k *kernel, tile []T) { k.tiles.Put(base(tile)) }

// storeBits writes an unsigned integer of a size, so many bytes into *p.
func storeBits[T any](p *T, offset, size int, bits uint64) {
	switch at := unsafe.Add(unsafe.Pointer(p), offset); size {
	case 1:
		*(*uint8)(at) = uint8(bits)
	case 2:
		*(*uint16)(at) = uint16(bits)
	case 4:
		*(*uint32)(at) = uint32(bits)
	default:
		*(*uint64)(at) = bits
	}
}

// loadBits returns a word that starts with an element of at most its size.
func loadBits(a array) (word uint64) {
	switch at := unsafe.Pointer(&word); a.size {
	case 1:
		*(*uint8)(at) = *(*uint8)(a.first)
	case 2:
		*(*uint16)(at) = *(*uint16)(a.first)
	case 4:
		*(*uint32)(at) = *(*uint32)(a.first)
	default:
		word = *(*uint64)(a.first)
	}
	return word
}
