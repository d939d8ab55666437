//go:build unix

package boot

import (
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// inheritSocket takes over a descriptor if it is a connection from before exec, and otherwise leaves it alone.
// Go opens everything close-on-exec, so a descriptor without that flag was inherited.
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
