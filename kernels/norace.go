//go:build !race

package kernels

import "unsafe"

const raceEnabled = false

func reportAccess(unsafe.Pointer, int, unsafe.Pointer, unsafe.Pointer, int) {}
