package shm

import (
	"os"

	"golang.org/x/sys/unix"
)

// watchExit has Ready check a peer as soon as its process ends. Otherwise each death in a chain
// of waits would take a Check of its own to be noticed, as it does on a kernel without pidfds.
func (t *Transport) watchExit(s *stream) {
	fd, err := unix.PidfdOpen(int(s.peer.address.pid), unix.PIDFD_NONBLOCK)
	if err != nil {
		return
	}
	s.process = os.NewFile(uintptr(fd), "pidfd")
	raw, _ := s.process.SyscallConn() // it fails only for a nil file
	t.listener.Go(func() {
		if raw.Read(hasExited) == nil {
			s.exited.Store(true)
			t.someExited.Store(true)
			t.host.Kick()
		}
	})
}

func hasExited(pidfd uintptr) bool {
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}, 0)
	return n > 0
}
