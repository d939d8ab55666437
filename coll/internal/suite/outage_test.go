//go:build linux

package suite

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
)

func init() { programs["outage"] = joined(talkDuringOutage) }

// talkDuringOutage sends a number to rank 1 and back, starting while their link is down.
func talkDuringOutage(ctx context.Context, c *coll.Comm) error {
	if os.Getenv("TEST_CONNECTED") != "" {
		if err := coll.Barrier(ctx, c); err != nil {
			return err
		}
	}
	s := rankSignals()
	if err := cmp.Or(s.raise(fmt.Sprint(c.Rank())), s.await("down")); err != nil {
		return err
	}
	x, other := []int{0}, 1-c.Rank()
	if os.Getenv("TEST_FINAL") != "" {
		start := time.Now()
		_, err := coll.Recv(ctx, c, x, other, 0)
		if waited := time.Since(start); waited < time.Second {
			return fmt.Errorf("gave up after %v: %v", waited, err)
		}
		return blames(err, coll.ErrPeerLost, "is out of reach", other)
	}
	_, err := coll.Sendrecv(ctx, c, x, other, []int{40 + c.Rank()}, other, 0)
	if err != nil || x[0] != 40+other {
		return fmt.Errorf("received %d: %v", x[0], err)
	}
	return nil
}

// The hosts' kernels are set to give up on a SYN or on data within 4 s, instead of minutes.
func TestOutageBetweenHosts(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for the kernel's retries to back off")
	}
	t.Parallel()
	const (
		impatient = "cd /proc/sys/net/ipv4; echo 1 > tcp_syn_retries; echo 3 > tcp_retries2; echo 0 > tcp_syn_linear_timeouts || true"
		long      = "ALLFOLD_PEER_TIMEOUT=10m"
	)
	type outage struct{ begin, end string }
	noRoute := outage{"-n @1 link set eth0 down", "-n @1 link set eth0 up"}
	silence := outage{"-n @switch link set port1 nomaster", "-n @switch link set port1 master bridge0"}
	var ends []func()
	var ranks []*process
	for _, test := range []struct {
		outage
		env []string
	}{
		{noRoute, []string{long}},
		{silence, []string{long}},
		{silence, []string{long, "TEST_CONNECTED=1"}},
		{noRoute, []string{"ALLFOLD_PEER_TIMEOUT=2s", "TEST_FINAL=1"}},
		{silence, []string{"ALLFOLD_PEER_TIMEOUT=3s", "TEST_FINAL=1", "TEST_CONNECTED=1"}},
	} {
		c, s := newCluster(t, 2), signals(t.TempDir())
		for host := range 2 {
			succeed(t, launch(t, "", nil, append(c.on(host), "sh", "-c", impatient)...))
		}
		ranks = append(ranks, c.start("outage", 2, 1, append(test.env, "TEST_READY="+string(s))...)...)
		if err := cmp.Or(s.await("0"), s.await("1")); err != nil {
			t.Error(err)
		}
		c.run("%s", test.begin)
		s.raise("down")
		if test.env[0] == long {
			ends = append(ends, func() { c.run("%s", test.end) })
		}
	}
	time.Sleep(7 * time.Second)
	for _, end := range ends {
		end()
	}
	succeed(t, ranks...)
}
