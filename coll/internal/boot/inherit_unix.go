//go:build unix

package boot

import (
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// inheritSocket takes over a descriptor, and leaves it alone unless it is a connection from before exec.
// All that Go opens is close-on-exec, so one that is not was inherited.
func inheritSocket(fd int) (net.Conn, error) {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	kind, kindErr := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE)
	_, peerErr := unix.Getpeername(fd)
	if errors.Join(err, kindErr, peerErr) != nil || flags&unix.FD_CLOEXEC != 0 || kind != unix.SOCK_STREAM {
		return nil, errNotInherited
	}
	file := os.NewFile(uintptr(fd), "PMI_FD")
	defer file.Close()
	return net.FileConn(file)
}
