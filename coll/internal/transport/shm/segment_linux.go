package shm

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

func (h Handle) name() string { return fmt.Sprintf("allfold-%x-%x", h.Nonce[0], h.Nonce[1]) }

// Create makes a zeroed segment. Its pages are reserved now, so that touching them cannot fail later.
func Create(bytes int) (*Segment, error) {
	h := Handle{PID: int64(os.Getpid()), Nonce: [2]uint64{rand.Uint64(), rand.Uint64()}}
	fd, err := unix.MemfdCreate(h.name(), unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	h.FD = int64(fd)
	s := &Segment{Handle: h, file: os.NewFile(uintptr(fd), h.name())}
	for err = unix.EINTR; err == unix.EINTR; {
		err = unix.Fallocate(fd, 0, 0, int64(bytes))
	}
	return s.mapped(bytes, errors.Join(err, s.file.Chmod(0o600)))
}

// Open maps a segment that another process has made, and still has open.
func Open(h Handle, bytes int) (*Segment, error) {
	path := fmt.Sprintf("/proc/%d/fd/%d", h.PID, h.FD)
	if target, err := os.Readlink(path); err != nil || !strings.Contains(target, h.name()) {
		return nil, fmt.Errorf("process %d's segment is not visible from here", h.PID)
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.Size() != int64(bytes) {
		err = fmt.Errorf("the segment has %d bytes, not %d", info.Size(), bytes)
	}
	return (&Segment{file: file}).mapped(bytes, err)
}

func (s *Segment) mapped(bytes int, err error) (*Segment, error) {
	if err == nil {
		s.Memory, err = unix.Mmap(int(s.file.Fd()), 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		s.file.Close()
		return nil, fmt.Errorf("%d bytes of shared memory: %w", bytes, err)
	}
	return s, nil
}

// Close unmaps s, which may be nil.
func (s *Segment) Close() error {
	if s == nil {
		return nil
	}
	return errors.Join(unix.Munmap(s.Memory), s.file.Close())
}

// occupy locks a byte of the file until this process closes it or dies. A stopped process keeps it.
func (s *Segment) occupy(localRank int) error {
	return unix.FcntlFlock(s.file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Start: int64(localRank), Len: 1})
}

func (s *Segment) occupied(localRank int) bool {
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: int64(localRank), Len: 1}
	return unix.FcntlFlock(s.file.Fd(), unix.F_OFD_GETLK, &lock) != nil || lock.Type != unix.F_UNLCK
}
