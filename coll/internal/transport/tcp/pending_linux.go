package tcp

import (
	"net"

	"golang.org/x/sys/unix"
)

// hasPending reports whether a connection waits to be accepted. Without a descriptor, Accept fails either way.
func (l *Listener) hasPending() (pending bool) {
	if raw, err := l.Listener.(*net.TCPListener).SyscallConn(); err == nil {
		raw.Control(func(fd uintptr) {
			n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			pending = n > 0
		})
	}
	return pending
}
