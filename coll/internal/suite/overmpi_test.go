//go:build mpi

package suite

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/internal/suite/internal/reference"
	"github.com/allfold/allfold/coll/mpi"
	"github.com/allfold/allfold/internal/testkit"
)

func init() {
	programs["over MPI"] = func(ctx context.Context) error {
		c, err := mpi.Join(ctx)
		if err != nil {
			return err
		}
		return errors.Join(conformance(ctx, c), c.Close())
	}
	programs["messages over MPI"] = func(ctx context.Context) error {
		c, err := mpi.Join(ctx, coll.WithNodes([]int{0, 1, 2})) // so that collectives use messages too
		if err != nil {
			return err
		}
		return errors.Join(messageSuite(ctx, c), conformance(ctx, c), c.Close())
	}
	programs["signals over MPI"] = signalsOverMPI
	programs["settings over MPI"] = settingsOverMPI
	programs["threads over MPI"] = threadsOverMPI
	programs["work after MPI"] = workAfterMPI
	programs["beside MPI"] = func(ctx context.Context) error {
		reference.Init()
		c, err := mpi.Join(ctx)
		if err == nil {
			err = cmp.Or(compareWithMPI(ctx, c, 0), compareWithMPI(ctx, c, 1), c.Close())
		}
		if err == nil {
			reference.FinalizeAndExit()
		}
		return err
	}
}

func signalsOverMPI(ctx context.Context) error {
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGUSR1)
	raise := func() error {
		if err := syscall.Kill(os.Getpid(), syscall.SIGUSR1); err != nil {
			return err
		}
		select {
		case <-caught:
			return nil
		case <-ctx.Done():
			return errors.New("SIGUSR1 never reached the program")
		}
	}
	c, err := mpi.Join(ctx)
	if err != nil {
		return err
	}
	return errors.Join(raise(), recoverFromNil(nil), coll.Barrier(ctx, c), c.Close(), raise(), recoverFromNil(nil))
}

//go:noinline
func recoverFromNil(p *int) (err error) {
	defer func() {
		if _, ok := recover().(runtime.Error); !ok {
			err = errors.New("a nil dereference did not panic")
		}
	}()
	*p = 1
	return nil
}

// settingsOverMPI gives Join what it could only ignore.
func settingsOverMPI(ctx context.Context) error {
	_, withTLS := mpi.Join(ctx, coll.WithTLS(new(tls.Config)))
	if err := has(withTLS, coll.ErrArgument, "WithTLS"); err != nil {
		return err
	}
	os.Setenv("ALLFOLD_PEER_TIMEOUT", "5")
	_, err := mpi.Join(ctx)
	return has(err, coll.ErrArgument, "ALLFOLD_PEER_TIMEOUT")
}

// threadsOverMPI closes on another thread than it has joined on.
func threadsOverMPI(ctx context.Context) error {
	runtime.LockOSThread()
	c, err := mpi.Join(ctx)
	if err != nil {
		return err
	}
	onMainThread, closed := reference.WatchFinalize(), make(chan error)
	go func() { closed <- c.Close() }()
	if err := <-closed; err != nil || !onMainThread() {
		return fmt.Errorf("MPI was not finalized on the thread that initialized it: %v", err)
	}
	return nil
}

const workDone = "rank 0 has done its work"

// workAfterMPI outlives the other ranks. If Hydra takes their exits for failures it kills this one, and may still exit with 0.
func workAfterMPI(ctx context.Context) error {
	c, err := mpi.Join(ctx)
	if err != nil {
		return err
	}
	rank := c.Rank()
	if err := c.Close(); err != nil || rank > 0 {
		return err
	}
	time.Sleep(300 * time.Millisecond)
	if _, err := mpi.Join(ctx); err == nil || !strings.Contains(err.Error(), "finalized already") {
		return fmt.Errorf("a second Join returned %v", err)
	}
	_, err = fmt.Println(workDone)
	return err
}

func compareWithMPI(ctx context.Context, world *coll.Comm, sideZero int) error {
	c, side, err := twoGroups(ctx, world, sideZero)
	if err != nil {
		return err
	}
	reference.Choose(sideZero)
	if sideZero > 0 {
		defer c.Close()
	}
	t, lens := testkit.Seeded(nil, 1), func(b buffer) int { return b.n }
	for _, o := range allOperations(sideZero > 0) {
		if o.Name == "Halo" || strings.HasSuffix(o.Name, " Alltoallv") { // not in the reference
			continue
		}
		o = o.vary(t, cmp.Or(sideZero, c.Size()), 2, 33, 5000)
		o.Ordered, o.InPlace, o.Form = false, 0, shortForm
		p := o.on(c, side)
		theirs := reference.Run(o.Name, each(p.dsts, lens), slices.Clone(p.src.slice()), each(p.srcs, lens), p.counts, p.root)
		if err := p.call(ctx); err != nil || theirs == nil || !slices.Equal(p.dst.slice(), theirs) {
			return fmt.Errorf("%+v differs from MPI: %v", o, err)
		}
	}
	return nil
}

// MPIEXEC is the launcher of the library that this test was built with, and its flags.
func TestOverMPI(t *testing.T) {
	launcher := strings.Fields(cmp.Or(os.Getenv("MPIEXEC"), "mpiexec"))
	run := func(t *testing.T, program string, launcher []string, env ...string) {
		words := slices.Concat(launcher, []string{"-n", "3", os.Args[0]})
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Env = slices.Concat(os.Environ(), env, []string{"TEST_PROGRAM=" + program})
		if out, err := cmd.CombinedOutput(); err != nil || program == "work after MPI" && !strings.Contains(string(out), workDone) {
			t.Errorf("%v\n%s", err, out)
		}
	}
	for _, program := range []string{"over MPI", "messages over MPI", "beside MPI", "signals over MPI", "settings over MPI", "threads over MPI", "work after MPI"} {
		t.Run(program, func(t *testing.T) { run(t, program, launcher) })
	}
	if pml := slices.Index(launcher, "ob1"); pml >= 0 {
		launcher[pml] = "ob1,ucx" // Open MPI then loads UCX, which takes SIGSEGV
		t.Run("signals beside UCX", func(t *testing.T) { run(t, "signals over MPI", launcher, "UCX_TLS=self,sm") })
	}
}
