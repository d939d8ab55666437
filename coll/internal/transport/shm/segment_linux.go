package shm

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

func (h Handle) name() string { return fmt.Sprintf("allfold-%x-%x", h.Nonce[0], h.Nonce[1]) }

// strictOvercommit reports whether the kernel refuses memory beyond its commit limit. It charges a memfd a
// page at a time, and a page that it refuses is a SIGBUS. In its other modes it refuses none.
var strictOvercommit = sync.OnceValue(func() bool {
	mode, _ := os.ReadFile("/proc/sys/vm/overcommit_memory")
	return strings.TrimSpace(string(mode)) == "2"
})

// Sparse reports whether a page of a segment takes memory only once it is touched. Otherwise Create reserves them all.
func Sparse() bool { return !strictOvercommit() }

// Create makes a zeroed segment, whose pages can be touched without a fault.
func Create(bytes int) (*Segment, error) {
	h := Handle{PID: int64(os.Getpid()), Nonce: [2]uint64{rand.Uint64(), rand.Uint64()}}
	fd, err := unix.MemfdCreate(h.name(), unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	h.FD = int64(fd)
	s := &Segment{Handle: h, file: os.NewFile(uintptr(fd), h.name())}
	return s.mapped(bytes, errors.Join(s.allocate(int64(bytes)), s.file.Chmod(0o600)))
}

func (s *Segment) allocate(bytes int64) error {
	if Sparse() {
		return s.file.Truncate(bytes)
	}
	// A signal undoes a whole call, and the runtime sends many, so each call is short.
	const step = 1 << 20
	for done := int64(0); done < bytes; {
		switch err := unix.Fallocate(int(s.Handle.FD), 0, done, min(step, bytes-done)); err {
		case nil:
			done += step
		case unix.EINTR:
		default:
			return os.NewSyscallError("fallocate", err)
		}
	}
	return nil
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
	return errors.Join(unix.Munmap(s.Memory), s.CloseFile())
}

// CloseFile saves a descriptor, once all processes have opened s. It stays mapped.
func (s *Segment) CloseFile() (err error) {
	if s.file != nil {
		err, s.file = s.file.Close(), nil
	}
	return err
}

// Discard frees the whole pages within a part of a segment, for all processes, if segments are Sparse.
// Their contents are unspecified afterwards.
func Discard(memory []byte) {
	if !Sparse() {
		return
	}
	page := os.Getpagesize()
	memory = memory[min(len(memory), int(-uintptr(unsafe.Pointer(unsafe.SliceData(memory)))%uintptr(page))):]
	unix.Madvise(memory[:len(memory)/page*page], unix.MADV_REMOVE) // if it fails, they stay as they are
}

// occupy locks a byte of the file until this process closes it or dies. A stopped process keeps it.
func (s *Segment) occupy(localRank int) error {
	return unix.FcntlFlock(s.file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Start: int64(localRank), Len: 1})
}

func (s *Segment) occupied(localRank int) bool {
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: int64(localRank), Len: 1}
	return unix.FcntlFlock(s.file.Fd(), unix.F_OFD_GETLK, &lock) != nil || lock.Type != unix.F_UNLCK
}
