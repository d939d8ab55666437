//go:build !relay

package tcp

import (
	"cmp"
	"io"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/allfold/allfold/coll/internal/threshold"
)

// Short reads share a buffer, so that one brings many frames. The first read
// uses only part of it, in case a long payload follows that can go straight to its destination.
const sharedBytes = 64 << 10

// A socket reads and writes straight to and from the caller's memory.
type socket struct {
	poller   *poller
	rank, fd int
	silence  silence
	otherErr error // the first error of a call other than Read
	retries  retryExtender
	stalled  bool
	filled   bool // the last read has filled what it had of the shared buffer
}

func (s *socket) watch(operation int, events uint32) error {
	return unix.EpollCtl(s.poller.set, operation, s.fd, &unix.EpollEvent{Events: events, Fd: int32(s.rank)})
}

func outcome(n uintptr, errno unix.Errno) (int, error) {
	switch errno {
	case 0:
		return int(n), nil
	case unix.EAGAIN, unix.EINTR:
		return 0, nil
	}
	return 0, errno
}

func (s *socket) readInto(p []byte) (int, error) {
	n, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(s.fd), uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), 0, 0, 0)
	if errno == 0 {
		s.poller.last = s
		if n == 0 {
			return 0, explainEnd(io.EOF, s.otherErr, &s.silence)
		}
	}
	return outcome(n, errno)
}

func (s *socket) readable() bool {
	_, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(s.fd), uintptr(unsafe.Pointer(&s.poller.shared[0])), 1, unix.MSG_PEEK, 0, 0)
	_, err := outcome(0, errno)
	s.otherErr = cmp.Or(s.otherErr, err)
	return errno != unix.EAGAIN
}

func (s *socket) Read(direct []byte) (data []byte, more bool, err error) {
	shares := len(direct) < threshold.SocketDirect
	if shares {
		direct = s.poller.shared
		if !s.filled {
			direct = direct[:threshold.SocketFirst]
		}
	}
	n, err := s.readInto(direct)
	s.filled = shares && n == len(direct)
	return direct[:n], n == len(direct), err
}

func (s *socket) Write(parts [][]byte) (int, error) {
	vectors := s.poller.vectors[:0]
	offered := 0
	for _, part := range parts {
		offered += len(part)
		vectors = append(vectors, unix.Iovec{Base: &part[0]})
		vectors[len(vectors)-1].SetLen(len(part))
	}
	message := unix.Msghdr{Iov: &vectors[0]}
	message.SetIovlen(len(vectors))
	written, _, errno := unix.RawSyscall(unix.SYS_SENDMSG, uintptr(s.fd), uintptr(unsafe.Pointer(&message)), unix.MSG_NOSIGNAL)
	clear(vectors)
	n, err := outcome(written, errno)
	if err != nil && s.otherErr == nil {
		s.otherErr = err
	}
	s.poller.vectors = vectors
	s.setStalled(n < offered && err == nil)
	return n, err
}

func (s *socket) setStalled(stalled bool) {
	switch p := s.poller; {
	case stalled == s.stalled:
	case stalled:
		p.stalled[s] = false
	case p.stalled[s]:
		s.watch(unix.EPOLL_CTL_MOD, unix.EPOLLIN)
		fallthrough
	default:
		delete(p.stalled, s)
	}
	s.stalled = stalled
}

func (s *socket) Unsent() int {
	n, _ := unix.IoctlGetInt(s.fd, unix.SIOCOUTQ)
	return n
}

func (s *socket) Close() {
	p := s.poller
	delete(p.sockets, s.rank)
	delete(p.stalled, s)
	if p.last == s {
		p.last = nil
	}
	s.watch(unix.EPOLL_CTL_DEL, 0) // a child process may still have the descriptor
	s.retries.stop()
	unix.Close(s.fd)
}
