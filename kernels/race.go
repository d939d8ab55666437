//go:build race

package kernels

import (
	"runtime"
	"unsafe"
)

const raceEnabled = true

// reportAccess tells the race detector what assembly is about to touch.
func reportAccess(dst unsafe.Pointer, written int, left, right unsafe.Pointer, read int) {
	runtime.RaceReadRange(left, read)
	runtime.RaceReadRange(right, read)
	runtime.RaceWriteRange(dst, written)
}
