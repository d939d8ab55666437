//go:build !linux

package progress

import "runtime"

func yieldCPU() { runtime.Gosched() }
