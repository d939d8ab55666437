//go:build linux

package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

func init() {
	programs["shrinking in a loop"] = joined(shrinkInALoop)
	programs["evicting at a deadline"] = joined(evictAtDeadline)
}

// shrinkInALoop is the guide's loop. It ends once no more than TEST_LEFT ranks are left, and prints them.
func shrinkInALoop(ctx context.Context, c *coll.Comm) error {
	s := rankSignals()
	resume := func() error {
		members := make([]int, c.Size())
		err := coll.Allgather(ctx, c, members, []int{c.WorldRank()})
		if err == nil && fmt.Sprint(c.Size()) <= os.Getenv("TEST_LEFT") {
			fmt.Println("left:", members)
			return errors.Join(s.raise(fmt.Sprint("done", c.WorldRank())), s.await(fmt.Sprint("over", c.WorldRank())))
		}
		s.raise(fmt.Sprint(c.Size(), "-", c.WorldRank()))
		for err == nil {
			time.Sleep(time.Millisecond)
			err = allreduce(ctx, c, 100, kernels.Sum[int]())
		}
		return err
	}
	err := resume()
	for errors.Is(err, coll.ErrPeerLost) {
		c, err = c.Shrink(ctx)
		if err != nil {
			return err
		}
		defer c.Close()
		err = resume()
	}
	return err
}

// evictAtDeadline has two ranks name each other, long before their connection times out.
func evictAtDeadline(ctx context.Context, c *coll.Comm) error {
	s := rankSignals()
	if err := errors.Join(coll.Barrier(ctx, c), s.raise(fmt.Sprint("2-", c.Rank())), s.await("parted")); err != nil {
		return err
	}
	soon, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	e, ok := errors.AsType[*coll.Error](coll.Barrier(soon, c))
	if !ok {
		return errors.New("a barrier has crossed the partition")
	}
	left, err := c.Evict(ctx, e.Ranks...)
	if err != nil {
		return err
	}
	fmt.Println("left:", left.Size())
	return left.Close()
}

// A partitionedJob is ranks on a cluster, which signal to the test.
type partitionedJob struct {
	cluster
	signals
	ranks []*process
}

func startOnHosts(t *testing.T, program string, hosts, perHost int, env ...string) partitionedJob {
	t.Parallel()
	j := partitionedJob{cluster: newCluster(t, hosts), signals: signals(t.TempDir())}
	j.ranks = j.start(program, hosts*perHost, perHost, append([]string{"TEST_READY=" + string(j.signals), "ALLFOLD_PEER_TIMEOUT=2s"}, env...)...)
	j.awaitWorking(testkit.Numbered(hosts*perHost, func(rank int) int { return rank })...)
	return j
}

// awaitWorking waits until some ranks work on a communicator of their own.
func (j partitionedJob) awaitWorking(ranks ...int) {
	if err := j.awaitRanks(fmt.Sprint(len(ranks), "-"), ranks...); err != nil {
		j.Fatal(err)
	}
}

func (j partitionedJob) cutOff(host int) { j.run("-n @switch link set port%d nomaster", host) }

// expect checks that some ranks stop for want of a quorum, and that others go on.
func (j partitionedJob) expect(stopped []*process, left string, survivors []*process) {
	j.Helper()
	for rank := range j.ranks {
		j.raise(fmt.Sprint("over", rank))
	}
	failWith(j.T, "peer lost: no quorum", stopped...)
	report(j.T, left, survivors...)
}

func TestPartitionLetsTheMajorityGoOn(t *testing.T) {
	j := startOnHosts(t, "shrinking in a loop", 3, 2, "TEST_LEFT=4")
	j.cutOff(0)
	j.expect(j.ranks[:2], `left: \[2 3 4 5\]`, j.ranks[2:])
}

// The majority of the last communicator is what counts, and the dead count for nobody.
func TestPartitionAfterPartitionAndDeath(t *testing.T) {
	if short() {
		t.Skip("it sits out several timeouts")
	}
	j := startOnHosts(t, "shrinking in a loop", 3, 2, "TEST_LEFT=2")
	j.cutOff(2)
	j.awaitWorking(0, 1, 2, 3)
	j.ranks[0].Process.Kill()
	j.ranks[0].Wait()
	j.awaitWorking(1, 2, 3)
	j.cutOff(1)
	j.expect([]*process{j.ranks[1], j.ranks[4], j.ranks[5]}, `left: \[2 3\]`, j.ranks[2:4])
}

func TestPartitionInHalvesUnderTLS(t *testing.T) {
	j := startOnHosts(t, "shrinking in a loop", 2, 2, "TEST_LEFT=2", "TEST_TLS=job")
	j.cutOff(1)
	j.expect(j.ranks[2:], `left: \[0 1\]`, j.ranks[:2])
}

func TestPartitionWithoutQuorum(t *testing.T) {
	j := startOnHosts(t, "shrinking in a loop", 3, 1, "TEST_LEFT=2", "ALLFOLD_QUORUM= False ")
	j.cutOff(2)
	j.expect(nil, `left: \[0 1\]`, j.ranks[:2])
	j.expect(nil, `left: \[2\]`, j.ranks[2:])
}

func TestPartitionAndEvict(t *testing.T) {
	j := startOnHosts(t, "evicting at a deadline", 2, 1, "ALLFOLD_PEER_TIMEOUT=10m")
	j.cutOff(1)
	j.raise("parted")
	j.expect(j.ranks[1:], "left: 1", j.ranks[:1])
}

// Rank 1 sleeps through the partition, and then finds its connection closed, as if rank 0 had died.
func TestPartitionThatHeals(t *testing.T) {
	t.Parallel()
	j := partitionedJob{cluster: newCluster(t, 2), signals: signals(t.TempDir())}
	ranks := newJob(t, "shrinking in a loop", 2, "TEST_READY="+string(j.signals), "TEST_LEFT=1", "ALLFOLD_ADDR=10.9.0.1:7000")
	hasty := ranks.with("ALLFOLD_PEER_TIMEOUT=1s").start(0, j.on(0)...)
	patient := ranks.with("ALLFOLD_PEER_TIMEOUT=20s").start(1, j.on(1)...)
	j.ranks = []*process{hasty, patient}
	j.raise("over1") // rank 0 stays, to answer
	j.awaitWorking(0, 1)
	patient.Process.Signal(syscall.SIGSTOP)
	j.cutOff(1)
	if err := j.await("done0"); err != nil {
		t.Error(err)
	}
	j.run("-n @switch link set port1 master bridge0")
	j.run("-n @0 neighbour flush all")
	j.run("-n @1 neighbour flush all")
	patient.Process.Signal(syscall.SIGCONT)
	failWith(t, "peer lost: no quorum", patient)
	j.expect(nil, `left: \[0\]`, j.ranks[:1])
}
