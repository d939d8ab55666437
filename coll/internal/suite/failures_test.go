//go:build linux

package suite

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

func allreduce[T any](ctx context.Context, c *coll.Comm, n int, op kernels.Op[T], opts ...coll.Option) error {
	x := make([]T, n)
	return coll.Allreduce(ctx, c, x, x, op, opts...)
}

func blames(err, kind error, text string, ranks ...int) error {
	if e, ok := errors.AsType[*coll.Error](err); !ok || !errors.Is(err, kind) || !strings.Contains(err.Error(), text) || ranks != nil && !slices.Equal(e.Ranks, ranks) {
		return fmt.Errorf("got %v; want %v with %q and ranks %v", err, kind, text, ranks)
	}
	return nil
}

// disagreements has rank 2 differ from the others in every way, each time on a new communicator.
func disagreements(ctx context.Context, world *coll.Comm) error {
	sum, odd := kernels.Sum[float64](), world.Rank()/2
	x := make([]float64, 9)
	for _, test := range []struct {
		text string
		call func(c *coll.Comm) error
	}{
		{"rank 2: Allreduce of 9 float64 with Sum; rank ", func(c *coll.Comm) error { return allreduce(ctx, c, 8+odd, sum) }},
		{"rank 2: Allreduce of 100008 float64", func(c *coll.Comm) error { return allreduce(ctx, c, 8+odd*100_000, sum) }},
		{"with Max", func(c *coll.Comm) error {
			return allreduce(ctx, c, 8, []kernels.Op[float64]{sum, kernels.Max[float64]()}[odd])
		}},
		{"algorithm ring", func(c *coll.Comm) error {
			return allreduce(ctx, c, 8, sum, coll.WithAlgorithm([]coll.Algorithm{"", coll.Ring}[odd]))
		}},
		{"kernels.BFloat16", func(c *coll.Comm) error {
			if odd == 1 {
				return allreduce(ctx, c, 8, kernels.Sum[kernels.BFloat16]())
			}
			return allreduce(ctx, c, 8, kernels.Sum[kernels.Float16]())
		}},
		{"root 2", func(c *coll.Comm) error { return coll.Bcast(ctx, c, x, 2*odd) }},
		{"Bcast of 4 float64", func(c *coll.Comm) error { return coll.Bcast(ctx, c, x[:8-4*odd], 0) }},
		{"counts with checksum", func(c *coll.Comm) error {
			return coll.ReduceScatter(ctx, c, make([]float64, 3), x, []int{3 + odd, 3 - odd, 3}, sum)
		}},
		{"sending 2 elements to rank 0", func(c *coll.Comm) error {
			return coll.Gatherv(ctx, c, [][]float64{x[3:4], x[4:5], x[5:6]}, x[:1+odd], 0)
		}},
		{"Split", func(c *coll.Comm) error {
			derived, err := []func(context.Context) (*coll.Comm, error){c.Dup, func(ctx context.Context) (*coll.Comm, error) { return c.Split(ctx, 0, 0) }}[odd](ctx)
			return cmp.Or(err, derived.Close())
		}},
		{"Recv of at most 1", func(c *coll.Comm) error {
			_, err := coll.Sendrecv(ctx, c, x[:1], (c.Rank()+2)%3, x[4:5+odd], (c.Rank()+1)%3, 0)
			return err
		}},
	} {
		c, err := world.Dup(ctx)
		if err != nil {
			return err
		}
		// A rank that had done its part learns on its next call.
		if err := cmp.Or(blames(cmp.Or(test.call(c), coll.Barrier(ctx, c)), coll.ErrMismatch, test.text), coll.Barrier(ctx, world), c.Close()); err != nil {
			return err
		}
	}
	return nil
}

// lateRank has rank 3 miss a deadline. In recursive doubling rank 0 never waits for it directly.
func lateRank(ctx context.Context, world *coll.Comm) error {
	c, err := world.Dup(ctx)
	err = cmp.Or(err, coll.Barrier(ctx, c))
	if err != nil {
		return err
	}
	defer c.Close()
	if world.Rank() != 3 {
		soon, cancel := context.WithTimeout(ctx, time.Second+time.Duration(world.Rank())*time.Minute)
		defer cancel()
		err = blames(allreduce(soon, c, 1, kernels.Sum[int]()), context.DeadlineExceeded, "rank 3 never arrived", 3)
	}
	return cmp.Or(coll.Barrier(ctx, world), err)
}

// untilLost reduces until some rank is lost, and then prints who is left.
func untilLost(ctx context.Context, c *coll.Comm) error {
	err := coll.Barrier(ctx, c)
	os.WriteFile(fmt.Sprint(os.Getenv("TEST_READY"), "/", c.Rank()), nil, 0o666)
	for err == nil {
		err = allreduce(ctx, c, 300_000, kernels.Sum[int]())
	}
	fmt.Println(err)
	if !errors.Is(err, coll.ErrPeerLost) {
		return err
	}
	shrunk, err := c.Shrink(ctx)
	if err != nil {
		return err
	}
	members := make([]int, shrunk.Size())
	err = cmp.Or(coll.Allgather(ctx, shrunk, members, []int{c.Rank()}), shrunk.Close())
	fmt.Println("left:", members)
	return err
}

func init() {
	programs["failures"] = joined(failures)
	programs["until lost"] = joined(untilLost)
}

func failures(ctx context.Context, world *coll.Comm) error {
	three, err := world.Split(ctx, world.Rank()/3, 0)
	if err == nil && world.Rank() < 3 {
		err = disagreements(ctx, three)
	}
	return cmp.Or(err, three.Close(), lateRank(ctx, world))
}

func TestFailuresOnEveryTransport(t *testing.T) {
	for _, device := range []string{"true", "false"} {
		t.Setenv("ALLFOLD_DEVICE_COLLECTIVES", device)
		runInBubble(t, 4, failures)
	}
	succeed(t, slices.Concat(
		newJob(t, "failures", 4, "ALLFOLD_DEVICE_COLLECTIVES=true").startAll(4), newJob(t, "failures", 4).startAll(4),
		newJob(t, "failures", 4, "ALLFOLD_TRANSPORT=tcp").startAll(4))...)
}

func awaitReady(t *testing.T, dir string, ranks int) {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if files, _ := os.ReadDir(dir); len(files) == ranks {
			return
		}
	}
	t.Fatal("the ranks never got ready")
}

func report(t *testing.T, want string, ranks ...*process) {
	t.Helper()
	succeed(t, ranks...)
	for _, p := range ranks {
		if !regexp.MustCompile(want).Match(p.output.Bytes()) {
			t.Errorf("want %q in:\n%s", want, &p.output)
		}
	}
}

// A stopped rank stands for one that computes and cannot answer. It is not lost; a killed one is.
func TestStoppedThenKilled(t *testing.T) {
	for _, transport := range []string{"auto", "tcp"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			ranks := newJob(t, "until lost", 3, "TEST_READY="+dir, "ALLFOLD_TRANSPORT="+transport, "ALLFOLD_PEER_TIMEOUT=1s").startAll(3)
			awaitReady(t, dir, 3)
			ranks[1].Process.Signal(syscall.SIGSTOP)
			time.Sleep(4 * time.Second)
			ranks[1].Process.Signal(syscall.SIGCONT)
			ranks[0].Process.Kill()
			ranks[0].Wait()
			report(t, `peer lost: rank 0 .*\nleft: \[1 2\]`, ranks[1:]...)
		})
	}
}

func TestStrangersDoNotDisturbJoin(t *testing.T) {
	j := newJob(t, "barrier", 3, "ALLFOLD_TRANSPORT=tcp")
	address := strings.TrimPrefix(j.env[slices.IndexFunc(j.env, func(e string) bool { return strings.HasPrefix(e, "ALLFOLD_ADDR=") })], "ALLFOLD_ADDR=")
	root := j.start(0)
	for i, deadline := 0, time.Now().Add(patience); i < 400 && time.Now().Before(deadline); {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			time.Sleep(5 * time.Millisecond)
			continue
		}
		defer conn.Close()
		conn.Write(bytes.Repeat([]byte{0xff}, []int{0, 0, 0, 9, 5000}[i%5])) // silent, truncated, oversized
		i++
	}
	succeed(t, root, j.start(1), j.start(2))
}
