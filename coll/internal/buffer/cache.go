package buffer

import (
	"cmp"
	"unsafe"

	"github.com/klauspost/cpuid/v2"

	"github.com/allfold/allfold/kernels"
	"github.com/allfold/allfold/kernels/asm"
)

// CanStream reports whether this file has its assembly, whose accesses the race detector would not see.
var CanStream = kernels.ISA() == "avx2" && !raceEnabled

// cacheBytes is the size of the last cache, or a guess at it.
var cacheBytes = cmp.Or(max(0, cpuid.CPU.Cache.L3), 32<<20)

// Outgrows reports whether a call that touches so many bytes should write with Stream.
// That pays from half the cache on, since the call does not have it all to itself.
func Outgrows(bytes int) bool { return bytes > cacheBytes/2 && CanStream }

const line = 64

// Stream is Copy past the caches. It saves fetching the lines that it overwrites.
// Fence must come before another core is told.
func Stream(dst, src Buffer) error { return copyLines(dst, src, asm.StreamLines, line, 4*line) }

// Fence orders what Stream has written before all later stores.
func Fence() {
	if CanStream {
		asm.FenceLines()
	}
}

// Fetch is Copy for memory that is not in this core's caches. It works at two
// places, so that one prefetcher runs while the other starts again on a new page.
func Fetch(dst, src Buffer) error { return copyLines(dst, src, asm.CopyLinePairs, 2*line, 8<<10) }

// copyLines gives kernel the aligned units of a copy of least bytes or more.
func copyLines(dst, src Buffer, kernel func(dst, src unsafe.Pointer, n int), unit, least int) error {
	if !CanStream || !dst.Packed() || !src.Packed() || dst.Bytes() < least || dst.Bytes() > shortCopy || dst == src {
		return Copy(dst, src)
	}
	to, from := dst.Memory(), src.Memory()
	head := copy(to[:-uintptr(dst.data)%line], from)
	units := (len(to) - head) / unit
	kernel(unsafe.Pointer(&to[head]), unsafe.Pointer(&from[head]), units)
	copy(to[head+units*unit:], from[head+units*unit:])
	return nil
}

// WillRead hints that this core is about to read the first cache line of memory.
func WillRead(memory []byte) {
	if CanStream {
		asm.PrefetchLine(unsafe.Pointer(unsafe.SliceData(memory)))
	}
}

// WillWrite hints that this core is about to write memory.
func WillWrite(memory []byte) {
	if CanStream {
		asm.ClaimLines(unsafe.Pointer(unsafe.SliceData(memory)), len(memory)/line+1)
	}
}
