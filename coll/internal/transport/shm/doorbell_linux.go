package shm

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// A doorbell is this process's descriptor for another's pipe. A pipe, unlike a futex,
// lets the sleeper wait in the runtime's poller, where it holds no thread.
type doorbell struct {
	fd   int
	open bool
}

func addressOf(pipe *os.File) (a doorbellAddress, err error) {
	var info unix.Stat_t
	fd := pipe.Fd()
	err = unix.Fstat(int(fd), &info)
	return doorbellAddress{uint64(os.Getpid()), uint64(fd), info.Ino}, err
}

// ring does nothing if the pipe cannot be opened. Its owner is gone then, or else wakes at its next tick.
func (d *doorbell) ring(a *doorbellAddress) {
	if !d.open {
		path := fmt.Sprintf("/proc/%d/fd/%d", a.pid, a.fd)
		if target, _ := os.Readlink(path); target != fmt.Sprintf("pipe:[%d]", a.inode) {
			return
		}
		// As a reader too, this process never gets SIGPIPE.
		fd, err := unix.Open(path, unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		d.fd, d.open = fd, err == nil
		if !d.open {
			return
		}
	}
	unix.Write(d.fd, []byte{0})
}

func (d *doorbell) close() {
	if d.open {
		unix.Close(d.fd)
	}
}
