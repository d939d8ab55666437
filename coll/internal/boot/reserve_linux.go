package boot

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// ReservePort picks a loopback address for rank 0, and holds it until release.
//
// The socket is bound but never listens. The kernel then gives its port to no connection and to no
// program that asks for a free one, while rank 0 can listen there as often as it joins, in any release.
func ReservePort() (address string, release func(), err error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return "", nil, os.NewSyscallError("socket", err)
	}
	err = errors.Join(unix.Bind(fd, &unix.SockaddrInet4{Addr: loopback.As4()}), unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1))
	bound, nameErr := unix.Getsockname(fd)
	err = errors.Join(err, nameErr)
	if err != nil {
		unix.Close(fd)
		return "", nil, fmt.Errorf("reserving a port on %v: %w", loopback, err)
	}
	return fmt.Sprint(loopback, ":", bound.(*unix.SockaddrInet4).Port), func() { unix.Close(fd) }, nil
}
