//go:build !race

package kernels

import "unsafe"

const raceEnabled = false

func reportAccess(_, _, _ unsafe.Pointer, _ int) {}
