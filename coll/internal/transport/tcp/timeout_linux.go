package tcp

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// limitUnacknowledged covers what keep-alives do not: a host that vanishes with data on its way to it.
func limitUnacknowledged(conn *net.TCPConn, limit time.Duration) {
	if raw, err := conn.SyscallConn(); err == nil {
		raw.Control(func(fd uintptr) { setUserTimeout(int(fd), limit) })
	}
}

func setUserTimeout(fd int, limit time.Duration) {
	unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(limit.Milliseconds()))
}

// A silence is the time for which no segment has come on a connection.
type silence struct {
	segments       uint32
	since, checked time.Time
	expired        bool // check has shut the connection
}

// check shuts a connection whose host has not been heard from for too long.
// It takes over from limitUnacknowledged after the handshake, because the kernel's
// own limit would also end a connection to a live rank that has stopped reading.
func (s *silence) check(fd int, security *Security) {
	info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	if err == nil && (s.missesKeepAlives(info, security.LongestTimeout) || unanswered(info, security.PeerTimeout)) {
		s.expired = true
		unix.Shutdown(fd, unix.SHUT_RDWR)
	}
}

func unanswered(info *unix.TCPInfo, limit time.Duration) bool {
	const roundTrip = 100                                 // ms that an answer may take
	heard := min(info.Last_ack_recv, info.Last_data_recv) // data that acknowledges nothing new may not count as an ACK
	silent := time.Duration(heard)*time.Millisecond >= limit
	probesUnanswered := info.Probes > 1
	dataUnanswered := info.Retransmits > 1 && roundTrip < info.Last_data_sent && info.Last_data_sent < info.Last_ack_recv
	return silent && (probesUnanswered || dataUnanswered)
}

// missesKeepAlives covers a closed window, whose probes back off until they are minutes apart.
// The peer's keep-alives go on meanwhile, and show only in the count of segments.
func (s *silence) missesKeepAlives(info *unix.TCPInfo, timeout time.Duration) bool {
	now := time.Now()
	limit := max(timeout, keepAliveProbes*keepAlivePause(timeout))
	if info.Segs_in != s.segments || now.Sub(s.checked) > limit { // a rank that was away may have closed its own window
		s.segments = info.Segs_in
		s.since = now
	}
	s.checked = now
	return info.Segs_in > 0 && info.Notsent_bytes > 0 && now.Sub(s.since) >= limit
}
