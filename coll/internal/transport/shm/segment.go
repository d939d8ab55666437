// Package shm is memory that the processes of one Linux host share, and a transport on it.
//
// A segment is a memfd. It has no name in any file system, so nothing can be
// left behind, and only processes of the same user can open it, through /proc.
package shm

import "os"

// A Handle lets other processes of the host open a segment.
type Handle struct {
	PID, FD int64
	Nonce   [2]uint64 // in its name, so that nothing else is opened by mistake
}

// A Segment is mapped shared memory.
type Segment struct {
	Memory []byte
	Handle Handle // of one that this process made
	file   *os.File
}
