//go:build unix

package main

import (
	"os"
	"syscall"
)

// readNow reads what a nonblocking pipe holds, even after its deadline.
func readNow(pipe *os.File, p []byte) (n int) {
	if raw, err := pipe.SyscallConn(); err == nil {
		raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), p) })
	}
	return max(n, 0)
}
