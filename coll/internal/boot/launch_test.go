package boot

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"testing"
	"time"
)

func TestUnknownVariables(t *testing.T) {
	got := UnknownVariables([]string{"ALLFOLD_TRANSPROT=tcp", "ALLFOLD_TRANSPORT=tcp", "allfold_size=2", "HOME=/", "ALLFOLD_ISA=", "ALLFOLD_STALL=1s",
		"ALLFOLD_TRACE=a", "ALLFOLD_REDUCE_SCATTER_INTER_ALGORITHM=auto", "ALLFOLD_TRANSPROT=shm"})
	if want := []string{"ALLFOLD_TRANSPROT", "allfold_size"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAttendanceFollowsEveryJoin(t *testing.T) {
	address, release, err := ReservePort()
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	a, err := NewAttendance(address)
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	for _, other := range [][]string{{"ALLFOLD_SIZE=1", "ALLFOLD_ADDR=" + address}, {"ALLFOLD_SIZE=2", "ALLFOLD_ADDR=127.0.0.1:1"}} {
		if l, err := ReadLaunch(append(other, a.Variable(), "ALLFOLD_RANK=0", "ALLFOLD_TOKEN=secret"), nil); err != nil || l.attendance != "" {
			t.Errorf("%v would count as the launcher's job: %v", other, err)
		}
	}
	join := func(rank string) error {
		l, err := ReadLaunch([]string{a.Variable(), "ALLFOLD_RANK=" + rank, "ALLFOLD_SIZE=2", "ALLFOLD_ADDR=" + address, "ALLFOLD_TOKEN=secret", "ALLFOLD_TRANSPORT=tcp", "ALLFOLD_JOIN_TIMEOUT=1m"}, nil)
		if err != nil {
			return err
		}
		job, err := l.Join(t.Context(), nil, "")
		if err != nil {
			return err
		}
		return job.Remote.Close()
	}
	for round := range 2 {
		root := make(chan error, 1)
		go func() { root <- join("0") }()
		for _, waiting := a.Of(0); !waiting && len(root) == 0; _, waiting = a.Of(0) {
			time.Sleep(time.Millisecond)
		}
		if calls, waiting := a.Of(1); calls != round || waiting {
			t.Errorf("before Join %d, rank 1 has %d calls, and waiting is %v", round, calls, waiting)
		}
		if err := errors.Join(join("1"), <-root); err != nil {
			t.Fatal(err)
		}
		if calls, waiting := a.Of(0); calls != round+1 || waiting {
			t.Errorf("after Join %d, rank 0 has %d calls, and waiting is %v", round, calls, waiting)
		}
	}
}

func TestPortUnderTorchrunIsNotEphemeral(t *testing.T) {
	previous := 0
	for master := 1; master <= 65535; master++ {
		_, text, _ := net.SplitHostPort(newEnvironment([]string{"MASTER_ADDR=host", fmt.Sprint("MASTER_PORT=", master)}).torchAddress())
		port, _ := strconv.Atoi(text)
		if port <= 1000 || port >= 32768 || port == master || port == previous || master == 29500 && port != 30500 {
			t.Fatalf("MASTER_PORT %d gives port %d, and the one before it %d", master, port, previous)
		}
		previous = port
	}
}
