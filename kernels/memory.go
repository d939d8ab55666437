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

// gap returns one less than the distance from a to b, or the most possible if there is none.
func gap(a, b unsafe.Pointer) uintptr {
	return min(uintptr(a)-uintptr(b)-1, uintptr(b)-uintptr(a)-1)
}

// straddle reports whether two stretches of one length overlap without being the same.
func straddle(a, b unsafe.Pointer, bytes int) bool { return bytes > 0 && gap(a, b) < uintptr(bytes)-1 }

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
	return unsafe.Slice((*T)(k.tiles.Get().(unsafe.Pointer)), tileLen(k.size))
}

func returnTile[T any](k *kernel, tile []T) { k.tiles.Put(base(tile)) }
