package buffer

import (
	"cmp"
	"unsafe"

	"github.com/klauspost/cpuid/v2"

	"github.com/allfold/allfold/kernels"
	"github.com/allfold/allfold/kernels/asm"
)

// cacheBytes is the size of the last cache, or a guess at it.
var cacheBytes = cmp.Or(max(0, cpuid.CPU.Cache.L3), 32<<20)

// Outgrows reports whether a call that touches so many bytes should write with Stream.
// The race detector would not see those writes.
func Outgrows(bytes int) bool { return bytes > cacheBytes && kernels.ISA() == "avx2" && !raceEnabled }

// Stream is Copy for a tile of a dst that Outgrows the caches. It saves fetching the lines that it overwrites.
func Stream(dst, src Buffer) error {
	const line = 64
	if !dst.Packed() || !src.Packed() || dst.Bytes() < 4*line || dst.Bytes() > shortCopy || dst == src {
		return Copy(dst, src)
	}
	to, from := dst.Memory(), src.Memory()
	head := copy(to[:-uintptr(dst.data)%line], from)
	lines := (len(to) - head) / line
	asm.StreamLines(unsafe.Pointer(&to[head]), unsafe.Pointer(&from[head]), lines)
	copy(to[head+lines*line:], from[head+lines*line:])
	return nil
}
