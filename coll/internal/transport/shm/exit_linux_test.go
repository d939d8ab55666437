package shm

import (
	"os/exec"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/allfold/allfold/coll/internal/transport/wire"
)

// kicks is a wire.Host.
type kicks chan struct{}

func (kicks) Attach(int, func() (wire.Stream, error)) {}
func (k kicks) Kick()                                 { k <- struct{}{} }

// A child stands for the peer's process.
func TestExitShowsWithoutAnotherCheck(t *testing.T) {
	child := exec.Command("sleep", "60")
	if err := child.Start(); err != nil {
		t.Skip(err)
	}
	defer child.Wait()
	defer child.Process.Kill()
	fd, err := unix.PidfdOpen(child.Process.Pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		t.Skip("no pidfds: ", err)
	}
	unix.Close(fd)

	var ends [2]*Transport
	shape := Shape{Ranks: 2}
	segment, err := Create(shape.Bytes())
	for rank := 0; rank < 2 && err == nil; rank++ {
		ends[rank], err = NewTransport(segment, rank, shape)
		if rank == 0 && err == nil {
			segment, err = Open(segment.Handle, shape.Bytes())
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	waiter, host := ends[0], make(kicks, 1)
	defer waiter.Close()
	ends[1].address.pid = uint64(child.Process.Pid)
	waiter.Add(1, 1)
	waiter.Start(host)
	waiter.Connect(1)
	for range checksBeforeWatch {
		waiter.Check(1)
	}
	ends[1].Close()
	child.Process.Kill()
	select {
	case <-host:
	case <-time.After(20 * time.Second):
		t.Fatal("nothing woke the waiter")
	}
	if got := waiter.Ready(nil); !slices.Equal(got, []int{1}) {
		t.Errorf("ranks %v are ready, want 1", got)
	}
}
