//go:build !linux

package wire

import "runtime"

func yieldCPU() { runtime.Gosched() }
