//go:build linux || darwin

package tcp

import (
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/allfold/allfold/coll/internal/transport/wire"
)

// A watcher sleeps in poll(2) on sockets that it has taken from the runtime.
// Left to the runtime, every packet would wake a thread, although the rank that
// wants it is polling already.
type watcher struct {
	alarm    [2]int // a pipe
	sleeping atomic.Bool

	mu      sync.Mutex
	sockets []*socket
	relayed []syscall.RawConn
	set     []unix.PollFd
}

func newWatcher() (*watcher, error) {
	w := new(watcher)
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := unix.Pipe(w.alarm[:]); err != nil {
		return nil, err
	}
	for _, fd := range w.alarm {
		unix.CloseOnExec(fd)
		unix.SetNonblock(fd, true)
	}
	return w, nil
}

func (w *watcher) close() {
	unix.Close(w.alarm[0])
	unix.Close(w.alarm[1])
}

func (w *watcher) Interrupt() {
	if w.sleeping.Load() {
		unix.Write(w.alarm[1], []byte{0})
	}
}

func (w *watcher) Watch(look func(), atMost time.Duration) {
	w.sleeping.Store(true)
	look()
	w.set = append(w.set[:0], unix.PollFd{Fd: int32(w.alarm[0]), Events: unix.POLLIN})
	w.mu.Lock()
	for _, s := range w.sockets {
		events := int16(unix.POLLIN)
		if s.full.Load() {
			events |= unix.POLLOUT
		}
		w.set = append(w.set, unix.PollFd{Fd: int32(s.fd), Events: events})
	}
	w.mu.Unlock()
	unix.Poll(w.set, int(atMost.Milliseconds()))
	if w.sleeping.Store(false); w.set[0].Revents != 0 {
		var drained [256]byte
		unix.Read(w.alarm[0], drained[:])
	}
}

func (w *watcher) adopt(conn net.Conn, workers *sync.WaitGroup) (wire.Stream, error) {
	raw, err := underlying(conn).SyscallConn()
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, plain := conn.(*net.TCPConn); !plain {
		w.relayed = append(w.relayed, raw)
		return newRelay(conn, workers, w.Interrupt), nil
	}
	s := &socket{watcher: w}
	if err := errors.Join(raw.Control(func(fd uintptr) { s.fd, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) }), err); err != nil {
		return nil, err
	}
	w.sockets = append(w.sockets, s)
	return s, conn.Close()
}

func (w *watcher) eachDescriptor(do func(fd int)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.sockets {
		do(s.fd)
	}
	for _, raw := range w.relayed {
		raw.Control(func(fd uintptr) { do(int(fd)) })
	}
}

// A socket reads and writes straight to and from the caller's memory.
type socket struct {
	watcher *watcher
	fd      int
	full    atomic.Bool
}

func outcome(n int, err error) (int, error) {
	if err == unix.EAGAIN || err == unix.EINTR {
		return 0, nil
	}
	return max(0, n), err
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := unix.Read(s.fd, p)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return outcome(n, err)
}

func (s *socket) Write(head, body []byte) (int, error) {
	n, err := outcome(unix.Writev(s.fd, [][]byte{head, body}))
	if full := n < len(head)+len(body) && err == nil; s.full.Swap(full) != full && full {
		s.watcher.Interrupt()
	}
	return n, err
}

func (s *socket) Close() {
	w := s.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sockets = slices.DeleteFunc(w.sockets, func(other *socket) bool { return other == s })
	unix.Close(s.fd)
	w.Interrupt()
}
