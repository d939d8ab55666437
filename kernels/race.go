//go:build race

package kernels

import (
	"runtime"
	"unsafe"
)

const raceEnabled = true

// reportAccess tells the race detector what assembly is about to touch.
func reportAccess(dst, left, right unsafe.Pointer, bytes int) {
	runtime.RaceReadRange(left, bytes)
	runtime.RaceReadRange(right, bytes)
	runtime.RaceWriteRange(dst, bytes)
}
