//go:build linux

package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
)

var evictCases = []rankCase{
	{"evicting by different lists", 7, evictByDifferentLists},
	{"evicting after Shrink has timed out", 4, evictAfterShrink},
	{"a late rank evicts itself", 3, lateRankEvictsItself},
}

func TestEvictOnEveryTransport(t *testing.T) { onEveryTransport(t, evictCases) }

func init() {
	addPrograms(evictCases)
	programs["evicting a stopped process"] = joined(evictStopped)
}

// survive checks and closes what Evict has returned.
func survive(ctx context.Context, c *coll.Comm, err error, want ...int) error {
	if err != nil {
		return err
	}
	return cmp.Or(membersOf(ctx, c, want), perform(ctx, c, 0, operation{Name: "Allreduce", Len: 5000}), c.Close())
}

// evictByDifferentLists has ranks 0 and 4 hang, which are the first two coordinators. No survivor names both.
func evictByDifferentLists(ctx context.Context, c *coll.Comm, s signals) error {
	if c.Rank()%4 == 0 {
		if err := s.awaitRanks("evicted", 1, 2, 3, 5, 6); err != nil {
			return err
		}
		_, err := c.Evict(ctx, 1, 2, 3, 5, 6)
		return cmp.Or(has(err, coll.ErrPeerLost, "evicted"), s.leave(c))
	}
	left, err := c.Evict(ctx, map[int][]int{1: {0}, 5: {4, 4}, 6: {0}}[c.Rank()]...)
	return cmp.Or(err, s.raise(fmt.Sprint("evicted", c.Rank())), s.awaitRanks("left", 0, 4), survive(ctx, left, err, 1, 2, 3, 5, 6))
}

func evictAfterShrink(ctx context.Context, c *coll.Comm, s signals) error {
	if c.Rank() == 2 {
		return s.awaitRanks("left", 0, 1, 3)
	}
	if _, err := c.Evict(ctx, 4); has(err, coll.ErrArgument, "ranks[0] is 4; want a world rank, 0 to 3") != nil {
		return fmt.Errorf("a rank beyond the world: %v", err)
	}
	brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	_, err := c.Shrink(brief)
	if err := cmp.Or(has(err, context.DeadlineExceeded, ""), s.raise(fmt.Sprint("gave up", c.Rank())), s.awaitRanks("gave up", 0, 1, 3)); err != nil {
		return err
	}
	left, err := c.Evict(ctx, 2)
	return cmp.Or(survive(ctx, left, err, 0, 1, 3), s.leave(c))
}

// lateRankEvictsItself runs the same recovery on all ranks, as a program does.
func lateRankEvictsItself(ctx context.Context, c *coll.Comm, s signals) error {
	wait, cancel := context.WithCancel(ctx)
	defer cancel()
	switch c.Rank() {
	case 0:
		var stop func()
		s.awaitRanks("calling", 2)
		wait, stop = context.WithTimeout(ctx, 500*time.Millisecond)
		defer stop()
	case 1:
		s.awaitRanks("failed", 0, 2)
	case 2:
		s.raise("calling2")
	}
	err := coll.Barrier(wait, c)
	if err == nil && c.Rank() == 1 { // all have entered, and the news of their failure may be on its way
		err = coll.Barrier(wait, c)
	}
	e, ok := errors.AsType[*coll.Error](err)
	s.raise(fmt.Sprint("failed", c.Rank()))
	if !ok || !slices.Equal(e.Ranks, []int{1}) {
		return fmt.Errorf("got %v; want rank 1 named", err)
	}
	left, err := c.Evict(ctx, e.Ranks...)
	if c.Rank() == 1 {
		return has(err, coll.ErrPeerLost, "evicted")
	}
	return survive(ctx, left, err, 0, 2)
}

// evictStopped leaves rank 0 stopped until the test goes on with it. Rank 1 has sent it a message that it has not taken.
func evictStopped(ctx context.Context, c *coll.Comm) error {
	s := rankSignals()
	if err := coll.Barrier(ctx, c); err != nil {
		return err
	}
	if c.Rank() == 0 {
		if err := s.raise("stopping"); err != nil {
			return err
		}
		syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		s.await("over")
		_, err := c.Shrink(ctx)
		return has(err, coll.ErrPeerLost, "evicted")
	}
	if err := s.await("stopping"); err != nil {
		return err
	}
	time.Sleep(50 * time.Millisecond)
	coll.Send(ctx, c, []int{1}, 0, 0) // the other survivor may have revoked c already
	left, err := c.Evict(ctx, 0)
	return survive(ctx, left, err, 1, 2)
}

func TestEvictStoppedProcess(t *testing.T) {
	t.Parallel()
	for _, transport := range transports[1:] {
		s := signals(t.TempDir())
		ranks := newJob(t, "evicting a stopped process", 3, "TEST_READY="+string(s), "ALLFOLD_TRANSPORT="+transport, "ALLFOLD_PEER_TIMEOUT=10m").startAll(3)
		succeed(t, ranks[1:]...)
		s.raise("over")
		ranks[0].Process.Signal(syscall.SIGCONT)
		succeed(t, ranks[0])
	}
}
