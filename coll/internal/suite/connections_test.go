//go:build linux

package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/internal/testkit"
)

func init() {
	programs["short of descriptors"] = joined(shortOfDescriptors)
	programs["short in Join"] = func(ctx context.Context) error {
		time.Sleep(time.Millisecond) // so that the runtime has its own
		if err := spareDescriptors(); err != nil {
			return err
		}
		_, err := coll.Join(ctx)
		return isOwnShortage(err, os.Getenv("ALLFOLD_RANK"))
	}
	programs["short in Close"] = shortInClose
	programs["full queue"] = joined(fullQueue)
	programs["closed window"] = joined(closedWindow)
}

// spareDescriptors leaves only TEST_SPARE. The limit bounds their numbers, so one that another thread closes later is of no use.
func spareDescriptors() error {
	const standard = 3
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: standard, Max: standard}); err != nil {
		return err
	}
	if os.Getenv("TEST_SPARE") == "1" {
		return os.Stdin.Close()
	}
	return nil
}

func isOwnShortage(err error, rank string) error {
	if e, ok := errors.AsType[*coll.Error](err); !ok || !errors.Is(err, syscall.EMFILE) || errors.Is(err, coll.ErrPeerLost) || fmt.Sprint(e.Ranks) != "["+rank+"]" {
		return fmt.Errorf("got %v, want this rank's lack of descriptors", err)
	}
	return nil
}

// shortOfDescriptors has rank 0 dial, or else be dialled.
func shortOfDescriptors(ctx context.Context, c *coll.Comm) error {
	s, dials := rankSignals(), os.Getenv("TEST_DIALS") != ""
	if c.Rank() == 1 {
		if s.await("short") == nil && !dials {
			coll.Recv(ctx, c, []int{0}, 0, 0) // it fails once rank 0 has left
		}
		return s.await("failed")
	}
	if err := cmp.Or(spareDescriptors(), os.Mkdir(string(s)+"/short", 0o777)); err != nil { // raise would need a descriptor
		return err
	}
	from := c.Rank()
	if dials {
		from = 1
	}
	_, err := coll.Recv(ctx, c, []int{0}, from, 0)
	return cmp.Or(os.Mkdir(string(s)+"/failed", 0o777), isOwnShortage(err, "0"))
}

// shortInClose has rank 0 buffer a message that it cannot deliver, and close before or after it finds that out.
func shortInClose(ctx context.Context) error {
	c, err := coll.Join(ctx)
	if err != nil {
		return err
	}
	s := rankSignals()
	if c.Rank() == 1 {
		return cmp.Or(s.await("closed"), c.Close())
	}
	defer os.Mkdir(string(s)+"/closed", 0o777)
	pause, _ := time.ParseDuration(os.Getenv("TEST_PAUSE"))
	if err := cmp.Or(spareDescriptors(), coll.Send(ctx, c, []int{1}, 1, 0)); err != nil {
		return err
	}
	time.Sleep(pause)
	return isOwnShortage(c.Close(), "0")
}

func TestSendAndCloseWithNoDescriptorToSpare(t *testing.T) {
	t.Parallel()
	var ranks []*process
	for _, pause := range []string{"TEST_PAUSE=0s", "TEST_PAUSE=1500ms"} {
		ranks = append(ranks, newJob(t, "short in Close", 2, pause, "ALLFOLD_TRANSPORT=tcp", "TEST_READY="+t.TempDir()).startAll(2)...)
	}
	succeed(t, ranks...)
}

// A limit on the size of files holds for segments too, and exceeding it raises SIGXFSZ.
func TestNoSharedMemoryToSpare(t *testing.T) {
	t.Parallel()
	j := newJob(t, "count", 3, three...)
	succeed(t, testkit.Numbered(3, func(rank int) *process { return j.start(rank, "sh", "-c", `ulimit -f 1 && exec "$0"`) })...)
}

func TestNoDescriptorToSpare(t *testing.T) {
	t.Parallel()
	var ranks []*process
	spares := []string{"TEST_SPARE=0", "TEST_SPARE=1"} // a new connection takes two for a moment, unless it is a relay
	if info, ok := debug.ReadBuildInfo(); ok && slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-tags" && strings.Contains(s.Value, "relay")
	}) {
		spares = spares[:1]
	}
	for _, spare := range spares {
		for _, dials := range []string{"TEST_DIALS=", "TEST_DIALS=1"} {
			ranks = append(ranks, newJob(t, "short of descriptors", 2, spare, dials, "ALLFOLD_TRANSPORT=tcp", "TEST_READY="+t.TempDir()).startAll(2)...)
		}
	}
	j := newJob(t, "short in Join", 2, "ALLFOLD_JOIN_TIMEOUT=20s")
	ranks = append(ranks, j.start(0), j.start(1))
	j = newJob(t, "short in Join", 2, "ALLFOLD_JOIN_TIMEOUT=20s", "TEST_SPARE=1")
	healthy := j.with("TEST_PROGRAM=barrier").start(1)
	defer healthy.Wait()
	defer healthy.Process.Kill()
	succeed(t, append(ranks, j.start(0))...)
}

// fullQueue has all ranks dial rank 0 while it is stopped.
func fullQueue(ctx context.Context, c *coll.Comm) (err error) {
	s := rankSignals()
	if err := cmp.Or(s.raise(fmt.Sprint(c.Rank())), s.await("stopped")); err != nil {
		return err
	}
	if c.Rank() > 0 {
		return cmp.Or(coll.Send(ctx, c, []int{1}, 0, 0), errorOf(coll.Recv(ctx, c, []int{0}, 0, 0)))
	}
	for rank := 1; rank < c.Size(); rank++ {
		err = cmp.Or(err, errorOf(coll.Recv(ctx, c, []int{0}, rank, 0)), coll.Send(ctx, c, []int{1}, rank, 0))
	}
	return err
}

// A full queue drops a SYN, or else the ACK that ends a handshake which began while there was room.
// On a slow link all SYNs come before the first ACK.
func TestStoppedRankWithAFullAcceptQueue(t *testing.T) {
	t.Parallel()
	tc := testkit.Tool(t, "tc")
	var stopped, all []*process
	for _, rate := range []string{"10mbit", "8kbit"} {
		c, s := newCluster(t, 2), signals(t.TempDir())
		succeed(t, launch(t, "", nil, append(c.on(0), "sh", "-c", "echo 1 > /proc/sys/net/core/somaxconn")...))
		j := newJob(t, "full queue", 6, "ALLFOLD_ADDR=10.9.0.1:7000", "ALLFOLD_PEER_TIMEOUT=2s", "TEST_READY="+string(s))
		ranks := testkit.Numbered(6, func(rank int) *process { return j.start(rank, c.on(min(rank, 1))...) })
		if err := s.awaitRanks("", 0, 1, 2, 3, 4, 5); err != nil {
			t.Error(err)
		}
		c.run("netns exec @1 %s qdisc add dev eth0 root tbf rate %s burst 160 limit 64kb", tc, rate)
		if err := s.stop(ranks[0]); err != nil {
			t.Error(err)
		}
		time.Sleep(500 * time.Millisecond)
		c.run("netns exec @1 %s qdisc change dev eth0 root tbf rate 10mbit burst 8kb limit 64kb", tc)
		stopped = append(stopped, ranks[0])
		all = append(all, ranks...)
	}
	time.Sleep(4500 * time.Millisecond)
	for _, rank := range stopped {
		rank.Process.Signal(syscall.SIGCONT)
	}
	succeed(t, all...)
}

// closedWindow has rank 0 send more than the kernel of a stopped rank 1 takes.
func closedWindow(ctx context.Context, c *coll.Comm) error {
	s := rankSignals()
	if err := cmp.Or(coll.Barrier(ctx, c), s.raise(fmt.Sprint(c.Rank())), s.await("stopped")); err != nil {
		return err
	}
	var err error
	for data := make([]byte, 16<<10); err == nil; {
		err = coll.Send(ctx, c, data, 1, 0)
	}
	if _, statErr := os.Stat(string(s) + "/cut"); statErr != nil {
		return fmt.Errorf("a rank that was only stopped: %w", err)
	}
	return blames(err, coll.ErrPeerLost, "", 1)
}

func TestStoppedReceiverIsCutOff(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for the kernel's probes to back off")
	}
	t.Parallel()
	c, s := newCluster(t, 2), signals(t.TempDir())
	ranks := c.start("closed window", 2, 1, "ALLFOLD_PEER_TIMEOUT=2s", "TEST_READY="+string(s))
	defer ranks[1].Wait()
	defer ranks[1].Process.Kill()
	if err := s.stop(ranks[1]); err != nil {
		t.Error(err)
	}
	time.Sleep(8 * time.Second) // the second probe of the window after this is 18 s away
	s.raise("cut")
	c.run("-n @switch link set port1 nomaster")
	cut := time.Now()
	succeed(t, ranks[0])
	if time.Since(cut) > 12*time.Second {
		t.Errorf("noticed after %v", time.Since(cut))
	}
}
