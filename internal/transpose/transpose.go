// Package transpose copies a matrix to its transpose with vector shuffles. It moves bytes
// without write barriers, so the elements must hold no pointers.
package transpose

import (
	"math/bits"
	"unsafe"

	"github.com/allfold/allfold/internal/isa"
	"github.com/allfold/allfold/internal/race"
)

//go:generate go run ../../gen/internal/strips

// A strip transposes a fixed number of rows, of n columns each. Strides are in bytes.
//
//	for j := range n {
//		for i := range rows {
//			dst[j][i] = src[i][j]
//		}
//	}
//
// A row of src must have shortBytes or more. It touches nothing but those elements.
type strip = func(dst, src unsafe.Pointer, n, dstStride, srcStride int)

const (
	sizes = 5 // elements have 1, 2, 4, 8 or 16 bytes

	// A strip writes so many bytes to each row of dst.
	shortBytes = 16
	tallBytes  = 64

	// The rows of dst that are written together. The lines that one strip leaves half written stay in L1 for the next.
	blockColumns = 64
	// The bytes of each such row in a block, which bound the time between preemption points.
	blockBytes = 4096

	// ConflictStride is such that rows which are a multiple of it apart share a few sets of L1.
	ConflictStride = 1024
)

// conflictColumns stands in for blockColumns with such rows: as few as take whole lines from src, or a little more.
// On Zen 5 that makes 256 by 256 elements of 8 and 16 bytes three and four times as fast.
var conflictColumns = [sizes]int{64, 32, 16, 16, 8}

// A Kernel transposes elements of one size.
type Kernel struct {
	short, tall strip
	shift       uint // the logarithm of the size
}

// best is empty under the race detector, which cannot see what assembly touches.
var best = func() (kernels [sizes]*Kernel) {
	short, tall := assembly()
	for i := range kernels {
		if strip, ok := isa.Best(short[i]); ok && !race.Enabled {
			kernels[i] = &Kernel{short: strip, shift: uint(i)}
			kernels[i].tall, _ = isa.Best(tall[i])
		}
	}
	return kernels
}()

// For returns the kernel for a matrix whose elements have a size, or nil if there is none.
func For(size, rows, columns int) *Kernel {
	if size > shortBytes || size&(size-1) != 0 || min(rows, columns)*size < shortBytes {
		return nil
	}
	return best[bits.TrailingZeros(uint(size))]
}

// Copy sets dst[j][i] to src[i][j], for a src of the rows and columns that For was given.
// The strides are the bytes from one row to the next. No two elements of dst, or of dst and src, may meet.
func (k *Kernel) Copy(dst, src unsafe.Pointer, rows, columns, dstStride, srcStride int) {
	usualWidth := blockColumns
	if dstStride%ConflictStride == 0 {
		usualWidth = conflictColumns[k.shift]
	}
	for i := 0; i < rows; {
		height := NextPart(rows-i, blockBytes>>k.shift)
		for j := 0; j < columns; {
			width := NextPart(columns-j, usualWidth)
			k.copyBlock(unsafe.Add(dst, j*dstStride+i<<k.shift), unsafe.Add(src, i*srcStride+j<<k.shift), height, width, dstStride, srcStride)
			j += width
		}
		i += height
	}
}

// NextPart cuts a length up so that the last part has at least half the usual length, which is enough for a strip.
func NextPart(left, usual int) int {
	if left < usual+usual/2 {
		return left
	}
	return usual
}

// copyBlock is never inlined, because its prologue is the preemption point. Its last strip may overlap the one before.
//
//go:noinline
func (k *Kernel) copyBlock(dst, src unsafe.Pointer, rows, columns, dstStride, srcStride int) {
	shift := k.shift & 7
	bytes := rows << shift
	for at := 0; at < bytes; {
		strip, height := k.tall, tallBytes
		if bytes < tallBytes || bytes-at <= shortBytes {
			strip, height = k.short, shortBytes
		}
		at = min(at, bytes-height)
		strip(unsafe.Add(dst, at), unsafe.Add(src, at>>shift*srcStride), columns, dstStride, srcStride)
		at += height
	}
}
