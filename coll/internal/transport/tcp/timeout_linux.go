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

// hangUpIfSilent shuts a connection whose host has acknowledged nothing for too long.
// It takes over from limitUnacknowledged after the handshake, because the kernel's
// own limit would also end a connection to a live rank that has stopped reading.
func hangUpIfSilent(fd int, limit time.Duration) {
	const roundTrip = 100 // ms that an answer may take
	info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	if err != nil || time.Duration(info.Last_ack_recv)*time.Millisecond < limit {
		return
	}
	if info.Probes > 1 || info.Retransmits > 1 && roundTrip < info.Last_data_sent && info.Last_data_sent < info.Last_ack_recv {
		unix.Shutdown(fd, unix.SHUT_RDWR)
	}
}
