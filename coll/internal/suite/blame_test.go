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
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

var blameCases = []rankCase{
	{"a grid recovers", 4, gridRecovers},
	{"late for a Gather", 9, lateForGather},
	{"late with requests open", 4, lateWithRequestsOpen},
	{"late for Shrink", 6, lateForShrink},
	{"revoking when most have left", 12, revokeAcrossTheGap},
	{"AnySource until all have left", 7, anySourceUntilAllHaveLeft},
	{"late with names that are not UTF-8", 2, lateWithRawNames},
	{"calls that a Close ends", 2, closeNamesTheCall},
}

func TestBlameOnEveryTransport(t *testing.T) { onEveryTransport(t, blameCases) }

func init() {
	addPrograms(blameCases)
	programs["cancelled beside a stopped rank"] = joined(cancelBesideStoppedRank)
	programs["AnySource dials nobody"] = joined(anySourceDialsNobody)
	programs["stopped candidates"] = joined(deadlineAmongStoppedRanks)
	programs["stopped candidate"] = joined(deadlineWithoutRankZero)
}

// gridRecovers loses rank 3, which only rank 2 waits for. The others learn of it from that rank's Shrink.
func gridRecovers(ctx context.Context, world *coll.Comm, s signals) error {
	row, err := world.Split(ctx, world.Rank()/2, 0)
	if err != nil {
		return err
	}
	defer row.Close()
	if world.Rank() == 3 {
		return cmp.Or(row.Close(), s.awaitRanks("failed", 0, 1))
	}
	lost := coll.Barrier(ctx, row)
	if lost == nil {
		lost = coll.Barrier(ctx, world)
	}
	s.raise(fmt.Sprint("failed", world.Rank()))
	shrunk, err := world.Shrink(ctx)
	members := make([]int, 3)
	err = cmp.Or(err, coll.Allgather(ctx, shrunk, members, []int{world.Rank()}))
	if err == nil && !slices.Equal(members, []int{0, 1, 2}) {
		err = fmt.Errorf("the survivors are %v", members)
	}
	return cmp.Or(blames(lost, coll.ErrPeerLost, "rank 3", 3), err, shrunk.Close())
}

// An expiry is a context whose deadline passes when its own is cancelled.
type expiry struct{ context.Context }

func (e expiry) Err() error {
	if e.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func (expiry) Value(any) any { return nil } // which hides the cause

// lateForGather has rank 8 late, which only the root waits for. Half of the others have never talked to the root.
func lateForGather(ctx context.Context, c *coll.Comm, s signals) error {
	gather := coll.PlanGather(c, dtype.Slice(make([]int, c.Size())), dtype.Slice([]int{1}), 0, coll.WithAlgorithm(coll.Binomial))
	switch c.Rank() {
	case 0:
		soon, expire := context.WithCancel(ctx)
		request := gather.Start(expiry{soon})
		err := s.awaitRanks("left", 1, 2, 3, 4, 5, 6, 7)
		expire()
		return cmp.Or(err, blames(request.Wait(), context.DeadlineExceeded, "rank 8 never arrived", 8), s.raise("failed"))
	case 8:
		return s.await("failed")
	}
	return cmp.Or(gather.Run(ctx), s.leave(c))
}

// lateWithRequestsOpen has rank 3 late for the first of three calls. Ranks 1 and 2 cannot start the others before that.
func lateWithRequestsOpen(ctx context.Context, c *coll.Comm, s signals) error {
	switch c.Rank() {
	case 3:
		return s.awaitRanks("failed", 0, 1, 2)
	case 1, 2:
		request := coll.PlanBarrier(c).Start(ctx)
		return cmp.Or(s.raise(fmt.Sprint("started", c.Rank())), blames(request.Wait(), context.DeadlineExceeded, "", 3), s.raise(fmt.Sprint("failed", c.Rank())))
	}
	err := s.awaitRanks("started", 1, 2)
	soon, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	for _, request := range []*coll.Request{coll.PlanBarrier(c).Start(ctx), coll.PlanBarrier(c).Start(soon), coll.PlanBarrier(c).Start(soon)} {
		err = cmp.Or(err, blames(request.Wait(), context.DeadlineExceeded, "rank 3 never arrived", 3))
	}
	return cmp.Or(s.raise("failed0"), err)
}

// lateForShrink has only rank 2 reach its deadline, which waits for nobody but the coordinator.
func lateForShrink(ctx context.Context, c *coll.Comm, s signals) error {
	switch c.Rank() {
	case 4:
		return s.await("failed")
	case 2:
		err := s.awaitRanks("started", 0, 1, 3, 5)
		soon, cancel := context.WithTimeout(ctx, 700*time.Millisecond)
		defer cancel()
		return cmp.Or(err, blames(errorOf(c.Shrink(soon)), context.DeadlineExceeded, "rank 4 had yet to act", 4), s.raise("failed"))
	}
	s.raise(fmt.Sprint("started", c.Rank()))
	shrunk, err := c.Shrink(ctx)
	return cmp.Or(err, shrunk.Close())
}

// revokeAcrossTheGap leaves two ranks that are no neighbours. The second asks after nobody.
func revokeAcrossTheGap(ctx context.Context, c *coll.Comm, s signals) error {
	switch c.Rank() {
	case 0:
		err := s.awaitRanks("left", 1, 2, 3, 4, 5, 6, 8, 9, 10, 11)
		return cmp.Or(err, blames(coll.Bcast[int](ctx, c, nil, -9), coll.ErrArgument, "", 0))
	case 7:
		for ctx.Err() == nil {
			if _, _, err := coll.TryProbe(c, coll.ProcNull, 0); err != nil {
				return blames(err, coll.ErrArgument, "", 0)
			}
			time.Sleep(time.Millisecond)
		}
		return ctx.Err()
	}
	return s.leave(c)
}

func anySourceUntilAllHaveLeft(ctx context.Context, c *coll.Comm, _ signals) error {
	if c.Rank() != 2 {
		time.Sleep(time.Duration(c.Rank()) * 20 * time.Millisecond)
		return nil
	}
	err := blames(errorOf(coll.Recv[int](ctx, c, nil, coll.AnySource, 0)), coll.ErrPeerLost, "nobody is left", 0, 1, 3, 4, 5, 6)
	_, _, probeErr := coll.TryProbe(c, coll.AnySource, 0)
	return cmp.Or(err, blames(probeErr, coll.ErrPeerLost, "nobody is left", 0, 1, 3, 4, 5, 6))
}

// anySourceDialsNobody has rank 0 wait for long, while connected to rank 1 alone.
func anySourceDialsNobody(ctx context.Context, c *coll.Comm) error {
	s := rankSignals()
	switch c.Rank() {
	case 0:
		err := errorOf(coll.Recv[int](ctx, c, nil, 1, 0))
		long, cancel := context.WithTimeout(ctx, 600*time.Millisecond)
		defer cancel()
		request := coll.PlanRecv(c, dtype.View[int]{}, coll.AnySource, 0).Start(long)
		for ; long.Err() == nil && err == nil; time.Sleep(5 * time.Millisecond) {
			_, _, err = coll.TryProbe(c, coll.AnySource, 0)
		}
		if n := len(connections()); n != 1 || !errors.Is(request.Wait(), context.DeadlineExceeded) {
			err = cmp.Or(err, fmt.Errorf("%d connections, and %v", n, request.Wait()))
		}
		return cmp.Or(s.raise("counted"), err)
	case 1:
		return cmp.Or(coll.Send[int](ctx, c, nil, 0, 0), s.await("counted"))
	}
	return s.await("counted")
}

func TestAnySourceDialsNobody(t *testing.T) {
	t.Parallel()
	succeed(t, newJob(t, "AnySource dials nobody", 6, "TEST_READY="+t.TempDir(), "ALLFOLD_TRANSPORT=tcp").startAll(6)...)
}

// deadlineWithoutRankZero stops the rank that would say who runs the survey.
func deadlineWithoutRankZero(ctx context.Context, c *coll.Comm) error {
	s := rankSignals()
	if c.Rank() == 0 {
		return cmp.Or(s.raise("joined"), s.awaitRanks("failed", 1, 2, 3)) // it may run on for a while after the signal
	}
	err := s.await("stopped")
	if c.Rank() == 1 {
		err = cmp.Or(err, s.awaitRanks("started", 2, 3))
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
	}
	request := coll.PlanBarrier(c).Start(ctx)
	s.raise(fmt.Sprint("started", c.Rank()))
	return cmp.Or(err, blames(request.Wait(), context.DeadlineExceeded, "rank 0 never arrived", 0), s.raise(fmt.Sprint("failed", c.Rank())))
}

func TestDeadlineWithStoppedCandidate(t *testing.T) {
	t.Parallel()
	for _, transport := range transports[1:] {
		s := signals(t.TempDir())
		ranks := newJob(t, "stopped candidate", 4, "TEST_READY="+string(s), "ALLFOLD_TRANSPORT="+transport).startAll(4)
		err := cmp.Or(s.await("joined"), ranks[0].Process.Signal(syscall.SIGSTOP), s.raise("stopped"), s.awaitRanks("failed", 1, 2, 3))
		ranks[0].Process.Signal(syscall.SIGCONT)
		if err != nil {
			t.Error(err)
		}
		succeed(t, ranks...)
	}
}

// lateWithRawNames has the ranks compare their calls, which one does after it has waited for a while.
func lateWithRawNames(ctx context.Context, c *coll.Comm, _ signals) error {
	op := kernels.Sum[int]()
	err := cmp.Or(allreduce(ctx, c, 1, op, coll.Label("\xff\"\\")), allreduce(ctx, c, 1, op.Named("caf\xe9")))
	if c.Rank() == 1 {
		time.Sleep(300 * time.Millisecond)
	}
	err = cmp.Or(err, coll.Barrier(ctx, c))
	if err != nil {
		return err
	}
	err = coll.Barrier(ctx, c, coll.Label([]string{"\xfe", "\xff"}[c.Rank()]))
	return blames(err, coll.ErrMismatch, `rank 1: Barrier, labelled "\xff"; rank 0: Barrier, labelled "\xfe"`, 0, 1)
}

func closeNamesTheCall(ctx context.Context, world *coll.Comm, s signals) error {
	c, err := world.Dup(ctx)
	if err != nil || c.Rank() == 1 {
		return cmp.Or(err, s.await("closed"), c.Close())
	}
	defer s.raise("closed")
	x := dtype.Slice([]int{0})
	recv, barrier, bcast := coll.PlanRecv(c, x, 1, 0).Start(ctx), coll.PlanBarrier(c).Start(ctx), coll.PlanBcast(c, x, 1).Start(ctx)
	err = c.Close()
	_, _, probeErr := coll.TryProbe(c, 1, 0)
	for name, got := range map[string]error{
		"Recv": recv.Wait(), "Barrier": barrier.Wait(), "Bcast of 1 int, root 1": bcast.Wait(),
		"Shrink": errorOf(c.Shrink(ctx)), "TryProbe": probeErr, "Send": coll.Send(ctx, c, []int{1}, 1, 0), "Allreduce": allreduce(ctx, c, 1, kernels.Sum[int]()),
	} {
		err = errors.Join(err, blames(got, coll.ErrArgument, "rank 0: "+name+": bad argument: the communicator is closed", 0))
	}
	return err
}

// cancelBesideStoppedRank has rank 3 stop in a call that the others make only once it is cancelled. When it
// wakes it finds their last reports, and that of rank 0, which is no neighbour, has no revocation before it.
func cancelBesideStoppedRank(ctx context.Context, c *coll.Comm) error {
	s, x := rankSignals(), dtype.Slice([]int{1})
	plan := coll.PlanAllreduce(c, x, x, kernels.Sum[int]())
	var err error
	if c.Rank()%3 == 0 {
		err = errorOf(coll.Sendrecv[int](ctx, c, nil, 3-c.Rank(), nil, 3-c.Rank(), 0))
	}
	err = cmp.Or(err, coll.Barrier(ctx, c), s.raise(fmt.Sprint("met", c.Rank())))
	if err != nil {
		return err
	}
	switch c.Rank() {
	case 3:
		err = s.awaitRanks("met", 0, 1, 2, 4, 5)
		request := plan.Start(ctx)
		return cmp.Or(err, s.raise("stopping"), syscall.Kill(os.Getpid(), syscall.SIGSTOP), blames(request.Wait(), context.Canceled, "", 1))
	case 1:
		err = s.await("stopping")
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		plan.Run(cancelled)
	default:
		coll.Recv[int](ctx, c, nil, c.Rank(), 0) // until the revocation comes
	}
	if os.Getenv("TEST_BAD_ARGUMENT") != "" {
		coll.Bcast[int](ctx, c, nil, -9)
	}
	return cmp.Or(err, blames(plan.Run(ctx), context.Canceled, "", 1), s.leave(c))
}

func TestCancellationBesideAStoppedRank(t *testing.T) {
	for _, transport := range transports[1:] {
		for _, bad := range []string{"", "true"} {
			t.Run(transport+" "+bad, func(t *testing.T) {
				t.Parallel()
				s := signals(t.TempDir())
				ranks := newJob(t, "cancelled beside a stopped rank", 6, "TEST_READY="+string(s), "ALLFOLD_TRANSPORT="+transport, "TEST_BAD_ARGUMENT="+bad).startAll(6)
				if err := s.await("stopping"); err != nil {
					t.Error(err)
				}
				// One signal might come before the rank has stopped.
				ticker, ended := time.NewTicker(500*time.Millisecond), make(chan struct{})
				defer ticker.Stop()
				go func() {
					succeed(t, ranks...)
					close(ended)
				}()
				for {
					select {
					case <-ticker.C:
						ranks[3].Process.Signal(syscall.SIGCONT)
					case <-ended:
						return
					}
				}
			})
		}
	}
}

// deadlineAmongStoppedRanks has the last rank find nobody to say who runs the survey.
func deadlineAmongStoppedRanks(ctx context.Context, c *coll.Comm) error {
	s := rankSignals()
	if c.Rank() < 4 {
		return cmp.Or(s.raise(fmt.Sprint("joined", c.Rank())), s.await("failed"))
	}
	err := s.await("stopped")
	soon, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
	defer cancel()
	return cmp.Or(err, blames(coll.Barrier(soon, c), context.DeadlineExceeded, "never arrived", 0, 1, 2, 3), s.raise("failed"))
}

func TestDeadlineWithEveryCandidateStopped(t *testing.T) {
	t.Parallel()
	s := signals(t.TempDir())
	ranks := newJob(t, "stopped candidates", 5, "TEST_READY="+string(s)).startAll(5)
	err := s.awaitRanks("joined", 0, 1, 2, 3)
	for _, p := range ranks[:4] {
		err = cmp.Or(err, p.Process.Signal(syscall.SIGSTOP))
	}
	err = cmp.Or(err, s.raise("stopped"), s.await("failed"))
	if err != nil {
		t.Error(err)
	}
	for _, p := range ranks[:4] {
		p.Process.Signal(syscall.SIGCONT)
	}
	succeed(t, ranks...)
}
