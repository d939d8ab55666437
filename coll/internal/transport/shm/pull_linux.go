package shm

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/allfold/allfold/coll/internal/transport/wire"
)

func (s *stream) Pull(dst []byte, at wire.Location) error {
	return Pull(int(s.peer.address.pid), dst, at)
}

// Pull is that of a wire.Puller. It uses process_vm_readv, which takes its ranges in order. Yama and seccomp may deny it.
func Pull(pid int, dst []byte, at wire.Location) error {
	if uint64(uintptr(at.Data)) != at.Data || uint64(uintptr(at.TicketAt)) != at.TicketAt { // the peer has wider addresses
		return unix.EOVERFLOW
	}
	var ticket uint64
	local := [2]unix.Iovec{{Base: &dst[0]}, {Base: (*byte)(unsafe.Pointer(&ticket)), Len: 8}}
	local[0].SetLen(len(dst))
	remote := [2]unix.RemoteIovec{{Base: uintptr(at.Data), Len: len(dst)}, {Base: uintptr(at.TicketAt), Len: 8}}
	n, _, errno := unix.RawSyscall6(unix.SYS_PROCESS_VM_READV, uintptr(pid),
		uintptr(unsafe.Pointer(&local)), 2, uintptr(unsafe.Pointer(&remote)), 2, 0)
	switch {
	case errno != 0:
		return errno
	case int(n) != len(dst)+8:
		return unix.EFAULT
	case ticket != at.Ticket:
		return wire.ErrWithdrawn
	}
	return nil
}
