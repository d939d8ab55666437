//go:build !linux

package progress

import "runtime"

func yieldCPU() { runtime.Gosched() }

// threadSwitches returns 0: only Linux says how often a thread has left its CPU.
func threadSwitches() int64 { return 0 }
