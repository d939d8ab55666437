//go:build linux

package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/internal/testkit"
)

// signals is a directory whose files keep processes in step with the test, without messages.
type signals string

func rankSignals() signals { return signals(os.Getenv("TEST_READY")) }

func (s signals) raise(name string) error {
	return os.WriteFile(filepath.Join(string(s), name), nil, 0o666)
}

func (s signals) await(name string) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(string(s), name)); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%q was never signalled", name)
}

// A burst is messages from rank 0 to rank 1 that just fit the backlog.
type burst struct{ count, n int }

var smallMessages, largeMessages = burst{7812, 8}, burst{15, 8192}

func (b burst) send(ctx context.Context, c *coll.Comm) (err error) {
	for i := 0; i < b.count && err == nil; i++ {
		err = coll.Send(ctx, c, payload(0, i, b.n), 1, i)
	}
	return err
}

func (b burst) receive(ctx context.Context, c *coll.Comm) error {
	dst := make([]uint64, b.n)
	for i := range b.count {
		if _, err := coll.Recv(ctx, c, dst, 0, coll.AnyTag); err != nil || !slices.Equal(dst, payload(0, i, b.n)) {
			return fmt.Errorf("message %d of %d is wrong or lost: %v", i, b.count, err)
		}
	}
	return nil
}

type rankFunc = func(context.Context, *coll.Comm) error

// twoRanks makes a program of a function for each rank. They begin once connected.
func twoRanks(ranks ...rankFunc) func(context.Context) error {
	return joined(func(ctx context.Context, c *coll.Comm) error {
		if err := errorOf(coll.Sendrecv[int](ctx, c, nil, 1-c.Rank(), nil, 1-c.Rank(), 0)); err != nil {
			return err
		}
		return ranks[c.Rank()](ctx, c)
	})
}

// sendToStopped sends a burst once the test has stopped rank 1, and goes on with then.
func sendToStopped(then rankFunc) func(context.Context) error {
	s := rankSignals()
	return twoRanks(func(ctx context.Context, c *coll.Comm) error {
		return cmp.Or(s.raise("0"), s.await("stopped"), largeMessages.send(ctx, c), s.raise("sent"), then(ctx, c))
	}, func(ctx context.Context, c *coll.Comm) error {
		return cmp.Or(s.raise("1"), s.await("stopped"), largeMessages.receive(ctx, c))
	})
}

func init() {
	s := rankSignals()
	programs["late receiver"] = twoRanks(smallMessages.send, func(ctx context.Context, c *coll.Comm) error {
		time.Sleep(1500 * time.Millisecond)
		return smallMessages.receive(ctx, c)
	})
	programs["burst"] = twoRanks(largeMessages.send, largeMessages.receive)
	programs["never received"] = twoRanks(largeMessages.send, func(ctx context.Context, c *coll.Comm) error {
		return errorOf(coll.Recv(ctx, c, make([]uint64, largeMessages.n), 0, largeMessages.count-1))
	})
	programs["receiver has left"] = twoRanks(func(ctx context.Context, c *coll.Comm) error {
		return cmp.Or(s.await("closed"), blames(errors.Join(coll.Send(ctx, c, []int{1}, 1, 0), c.Close()), coll.ErrPeerLost, "", 1))
	}, func(_ context.Context, c *coll.Comm) error { return cmp.Or(c.Close(), s.raise("closed")) })

	programs["Close succeeds"] = sendToStopped(func(_ context.Context, c *coll.Comm) error { return c.Close() })
	programs["Close fails"] = sendToStopped(func(_ context.Context, c *coll.Comm) error { return blames(c.Close(), coll.ErrPeerLost, "", 1) })
	programs["Recv fails first"] = sendToStopped(func(ctx context.Context, c *coll.Comm) error {
		return cmp.Or(blames(errorOf(coll.Recv[int](ctx, c, nil, 1, 0)), coll.ErrPeerLost, "", 1), c.Close())
	})

	const long = 1 << 20
	programs["stalled sender"] = twoRanks(func(ctx context.Context, c *coll.Comm) error {
		request := coll.PlanSend(c, filled(payload(0, 0, long), 2).view(), 1, 0).Start(ctx)
		return cmp.Or(s.raise("0"), request.Wait())
	}, func(ctx context.Context, c *coll.Comm) error {
		if err := cmp.Or(errorOf(coll.Probe(ctx, c, 0, 0)), s.raise("1"), s.await("stopped")); err != nil {
			return err
		}
		soon, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		dst := make([]uint64, long)
		_, err := coll.Recv(soon, c, dst, 0, 0)
		if err != nil || !slices.Equal(dst, payload(0, 0, long)) {
			err = blames(err, context.DeadlineExceeded, "")
		}
		c.Close() // either outcome is right
		return cmp.Or(err, ctx.Err())
	})

	programs["forgotten Split"] = joined(func(ctx context.Context, world *coll.Comm) error {
		c, err := world.Split(ctx, 0, 0)
		if err != nil {
			return err
		}
		if world.Rank() == 1 {
			return s.await("split")
		}
		return cmp.Or(s.raise("split"), blames(errorOf(coll.Recv[int](ctx, c, nil, 1, 0)), coll.ErrPeerLost, "without closing", 1), c.Close())
	})
}

// onProcesses runs a test of two ranks on shared memory, and on TCP.
func onProcesses(t *testing.T, program, peerTimeout string, test func(*testing.T, signals, []*process)) {
	t.Parallel()
	for _, transport := range []string{"auto", "tcp"} {
		t.Run(transport, func(t *testing.T) {
			dir := t.TempDir()
			ranks := newJob(t, program, 2, "TEST_READY="+dir, "ALLFOLD_TRANSPORT="+transport, "ALLFOLD_PEER_TIMEOUT="+peerTimeout).startAll(2)
			for _, p := range ranks {
				defer p.kill()
			}
			test(t, signals(dir), ranks)
		})
	}
}

func (p *process) kill() {
	p.Process.Kill()
	p.Wait()
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// stop suspends one of two ranks once both are ready, and waits until that has taken effect.
func (s signals) stop(p *process) error {
	return cmp.Or(s.await("0"), s.await("1"), p.Process.Signal(syscall.SIGSTOP),
		errorOf(syscall.Wait4(p.Process.Pid, nil, syscall.WUNTRACED, nil)), s.raise("stopped"))
}

func bothSucceed(t *testing.T, _ signals, ranks []*process) { succeed(t, ranks...) }

func TestCloseDeliversToALateReceiver(t *testing.T) {
	onProcesses(t, "late receiver", "1s", bothSucceed)
}

func TestCloseIgnoresUnreceivedMessages(t *testing.T) {
	onProcesses(t, "never received", "30s", bothSucceed)
}

func TestCloseOrSendReportsAClosedReceiver(t *testing.T) {
	onProcesses(t, "receiver has left", "30s", bothSucceed)
}

func TestExitWithoutClose(t *testing.T) { onProcesses(t, "forgotten Split", "30s", bothSucceed) }

func TestCloseWaitsForAStoppedPeer(t *testing.T) {
	onProcesses(t, "Close succeeds", "30s", func(t *testing.T, s signals, ranks []*process) {
		must(t, s.stop(ranks[1]), s.await("sent"))
		time.Sleep(200 * time.Millisecond)
		must(t, ranks[1].Process.Signal(syscall.SIGCONT))
		succeed(t, ranks...)
	})
}

func TestCloseGivesUpOnAStoppedPeer(t *testing.T) {
	onProcesses(t, "Close fails", "1s", func(t *testing.T, s signals, ranks []*process) {
		must(t, s.stop(ranks[1]))
		succeed(t, ranks[0])
	})
}

func killReceiver(t *testing.T, s signals, ranks []*process) {
	must(t, s.stop(ranks[1]), s.await("sent"))
	ranks[1].kill()
	succeed(t, ranks[0])
}

func TestCloseReportsAKilledPeer(t *testing.T) { onProcesses(t, "Close fails", "30s", killReceiver) }

func TestCloseDoesNotReportALossTwice(t *testing.T) {
	onProcesses(t, "Recv fails first", "30s", killReceiver)
}

// A receive that has matched is not cancelled at once, but it must not wait for a stalled sender for ever.
func TestDeadlineWithAStalledSender(t *testing.T) {
	onProcesses(t, "stalled sender", "1s", func(t *testing.T, s signals, ranks []*process) {
		must(t, s.stop(ranks[0]))
		succeed(t, ranks[1])
	})
}

// The burst takes longer than the peer timeout to cross the link, but it never stops moving.
func TestCloseDeliversOverASlowLink(t *testing.T) {
	t.Parallel()
	rate := "1mbit"
	if testing.Short() {
		rate = "3mbit"
	}
	c := newCluster(t, 2)
	c.run("netns exec @0 %s qdisc add dev eth0 root tbf rate %s burst 8kb latency 200ms", testkit.Tool(t, "tc"), rate)
	succeed(t, c.start("burst", 2, 1, "ALLFOLD_PEER_TIMEOUT=2s")...)
}
