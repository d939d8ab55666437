//go:build !relay

package tcp

import (
	"errors"
	"net"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/allfold/allfold/coll/internal/transport/wire"
)

// A poller has the sockets in an epoll set of its own. Left to the runtime, every
// packet would wake a thread, although the rank that wants it is polling already.
// The runtime watches only the alarm: a second set, which holds the first while armed.
type poller struct {
	security *Security
	set      int
	alarm    *os.File
	alarmFD  int

	sockets        map[int]*socket  // by rank
	stalled        map[*socket]bool // sockets with unsent data; true once epoll watches one for room
	last           *socket          // the last to have had data
	events         [64]unix.EpollEvent
	shared, joined []byte
	vectors        []unix.Iovec
}

func newPoller(security *Security) (_ *poller, err error) {
	p := &poller{security: security, sockets: map[int]*socket{}, stalled: map[*socket]bool{}, shared: make([]byte, sharedBytes)}
	p.set, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	p.alarmFD, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err == nil {
		err = errors.Join(unix.SetNonblock(p.alarmFD, true), unix.EpollCtl(p.alarmFD, unix.EPOLL_CTL_ADD, p.set, &unix.EpollEvent{Events: unix.EPOLLONESHOT}))
		p.alarm = os.NewFile(uintptr(p.alarmFD), "epoll")
	}
	if err != nil {
		p.stop()
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *poller) start(host wire.Host, workers *sync.WaitGroup) {
	raw, _ := p.alarm.SyscallConn() // it fails only for a nil file
	workers.Go(func() {
		var event [1]unix.EpollEvent
		raw.Read(func(fd uintptr) (done bool) {
			if n, _ := unix.EpollWait(int(fd), event[:], 0); n > 0 {
				host.Kick()
			}
			return false
		})
	})
}

// stop ends the goroutine of start.
func (p *poller) stop()  { p.alarm.Close() }
func (p *poller) close() { unix.Close(p.set) }

// claim returns a descriptor for a connection that the runtime does not know of.
func (*poller) claim(conn net.Conn) (fd int, err error) {
	raw, err := underlying(conn).SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(theirs uintptr) { fd, err = unix.FcntlInt(theirs, unix.F_DUPFD_CLOEXEC, 0) })
	return fd, errors.Join(controlErr, err)
}

// adopt takes a connection from the runtime. fd is from claim.
func (p *poller) adopt(rank int, conn net.Conn, fd int, _ *sync.WaitGroup) (wire.Stream, error) {
	s := &socket{poller: p, rank: rank, fd: fd}
	if err := errors.Join(s.watch(unix.EPOLL_CTL_ADD, unix.EPOLLIN), underlying(conn).Close()); err != nil {
		s.Close()
		return nil, err
	}
	s.retries.start(fd, p.security.PeerTimeout)
	p.sockets[rank] = s
	p.last = s
	return secureIfNeeded(conn, s), nil
}

// poll returns the sockets that have an event. It makes a raw call, since it does not block.
func (p *poller) poll() []unix.EpollEvent {
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(p.set), uintptr(unsafe.Pointer(&p.events)), uintptr(len(p.events)), 0, 0, 0)
	if errno != 0 {
		return nil
	}
	return p.events[:n]
}

// Ready always includes the last socket to have had data: reading it saves asking first.
func (p *poller) Ready(ranks []int) []int {
	if p.last != nil {
		ranks = append(ranks, p.last.rank)
		if len(p.sockets) == 1 {
			return ranks
		}
	}
	if len(p.sockets) > 0 {
		for _, event := range p.poll() {
			ranks = append(ranks, int(event.Fd))
		}
	}
	return ranks
}

func (p *poller) Arm() bool {
	for s, watched := range p.stalled {
		if !watched {
			p.stalled[s] = s.watch(unix.EPOLL_CTL_MOD, unix.EPOLLIN|unix.EPOLLOUT) == nil
		}
	}
	if len(p.poll()) > 0 {
		return false
	}
	unix.EpollCtl(p.alarmFD, unix.EPOLL_CTL_MOD, p.set, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLONESHOT})
	return true
}

func (p *poller) check(rank int) {
	if s := p.sockets[rank]; s != nil {
		s.silence.check(s.fd, p.security)
	}
}
