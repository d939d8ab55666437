package tcp

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// limitUnacknowledged covers what keep-alives do not: a host that vanishes with data on its way to it.
func limitUnacknowledged(conn *net.TCPConn, limit time.Duration) {
	if raw, err := conn.SyscallConn(); err == nil {
		raw.Control(func(fd uintptr) {
			unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(limit.Milliseconds()))
		})
	}
}
