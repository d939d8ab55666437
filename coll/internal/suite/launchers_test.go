//go:build linux

package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

func init() {
	programs["count"] = joined(countRanks)
	programs["parent"] = joined(startChild)
	programs["own socket"] = joinWithOwnSocket
	programs["again"] = func(ctx context.Context) (err error) {
		for i := 0; i < 10 && err == nil; i++ {
			err = programs["count"](ctx)
		}
		return err
	}
	programs["absent"] = func(ctx context.Context) error {
		if cmp.Or(os.Getenv("PMI_RANK"), os.Getenv("PMI_ID")) == "2" {
			return nil
		}
		_, err := coll.Join(ctx)
		return cmp.Or(blames(err, context.DeadlineExceeded, "rank 2 never arrived", 2), errors.New("named the absent rank"))
	}
}

// countRanks fails unless TEST_SIZE ranks take part.
func countRanks(ctx context.Context, c *coll.Comm) error {
	n := []int{1}
	if err := coll.Allreduce(ctx, c, n, n, kernels.Sum[int]()); err != nil || fmt.Sprint(n[0]) != os.Getenv("TEST_SIZE") {
		return fmt.Errorf("counted %d ranks: %v", n[0], err)
	}
	return nil
}

// launch starts a command whose processes of this binary run a program, with no variables of a job but these.
func launch(t *testing.T, program string, env []string, command ...string) *process {
	p := &process{Cmd: exec.Command(command[0], command[1:]...)}
	p.Env, p.Stdout, p.Stderr = slices.Concat(os.Environ(), env, []string{"TEST_PROGRAM=" + program}), &p.output, &p.output
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

func hydra(t *testing.T, flags ...string) []string {
	return slices.Concat([]string{testkit.Tool(t, "mpiexec.hydra"), "-launcher", "fork", "-iface", "lo"}, flags, []string{os.Args[0]})
}

var three = []string{"TEST_SIZE=3"}

func TestBothFormsOfPMI(t *testing.T) {
	t.Parallel()
	for _, form := range [][]string{{"-n", "3"}, {"-pmi-port", "-n", "3"}} {
		absent := launch(t, "absent", []string{"ALLFOLD_JOIN_TIMEOUT=3s"}, hydra(t, form...)...)
		defer failWith(t, "named the absent rank", absent)
		succeed(t, launch(t, "again", three, hydra(t, form...)...), launch(t, "parent", three, hydra(t, form...)...))
	}
	given := []string{"TEST_SIZE=3", "ALLFOLD_TOKEN=secret", "ALLFOLD_ADDR=" + freeAddress()}
	succeed(t, launch(t, "count", given, hydra(t, "-pmi-port", "-n", "3")...))
	failWith(t, "ALLFOLD_SIZE is 3, but the launcher has started 1", launch(t, "count", []string{"ALLFOLD_SIZE=3"}, hydra(t, "-pmi-port", "-n", "1")...))
}

func TestUnderOpenMPILauncher(t *testing.T) {
	t.Parallel()
	command := []string{testkit.Tool(t, "mpiexec.openmpi"), "--allow-run-as-root", "--oversubscribe", "--mca", "oob_tcp_if_include", "lo", "-n", "3", os.Args[0]}
	failWith(t, "set ALLFOLD_ADDR and ALLFOLD_TOKEN", launch(t, "count", three, command...))
	succeed(t, launch(t, "parent", []string{"TEST_SIZE=3", "ALLFOLD_TOKEN=secret", "ALLFOLD_ADDR=" + freeAddress()}, command...))
}

func TestUnderTorchrunVariables(t *testing.T) {
	t.Parallel()
	var store net.Listener // torchrun's agent, 1000 below a free port
	for store == nil {
		address, _ := net.ResolveTCPAddr("tcp", freeAddress())
		store, _ = net.Listen("tcp", fmt.Sprint("127.0.0.1:", address.Port-1000))
	}
	defer store.Close()
	succeed(t, testkit.Numbered(3, func(rank int) *process {
		env := fmt.Sprintf("TEST_SIZE=3 RANK=%d WORLD_SIZE=3 MASTER_ADDR=localhost MASTER_PORT=%d TORCHELASTIC_RUN_ID=none "+
			"ALLFOLD_TOKEN=secret SLURM_PROCID=0 SLURM_NTASKS=2", rank, store.Addr().(*net.TCPAddr).Port)
		return launch(t, "count", strings.Fields(env), os.Args[0])
	})...)
}

// startChild runs this binary with the rank's environment, and then checks that the job is undisturbed.
func startChild(ctx context.Context, c *coll.Comm) error {
	child := exec.CommandContext(ctx, os.Args[0])
	child.Env = append(os.Environ(), "TEST_PROGRAM=count", "TEST_SIZE=1", "ALLFOLD_JOIN_TIMEOUT=5s")
	if out, _ := child.CombinedOutput(); !strings.Contains(string(out), fmt.Sprint("inherited the variables of rank ", c.Rank())) {
		return fmt.Errorf("the child said %q", out)
	}
	alone := exec.CommandContext(ctx, os.Args[0])
	alone.Env = append(child.Env, "ALLFOLD_SIZE=1", "ALLFOLD_RANK=0")
	return cmp.Or(alone.Run(), countRanks(ctx, c))
}

// joinWithOwnSocket has PMI_FD name a connection of the program's, which must get nothing and stay open.
func joinWithOwnSocket(ctx context.Context) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	near, dialErr := net.Dial("tcp", listener.Addr().String())
	far, acceptErr := listener.Accept()
	if err := cmp.Or(dialErr, acceptErr); err != nil {
		return err
	}
	raw, _ := near.(*net.TCPConn).SyscallConn()
	raw.Control(func(fd uintptr) { os.Setenv("PMI_FD", fmt.Sprint(fd)) })
	_, err = coll.Join(ctx)
	got := make([]byte, 1)
	err = cmp.Or(blames(err, coll.ErrArgument, "has not inherited"), errorOf(near.Write([]byte{1})), errorOf(far.Read(got)))
	if err != nil || got[0] != 1 {
		return fmt.Errorf("the socket has carried %q: %v", got, err)
	}
	return nil
}

func TestChildOfARank(t *testing.T) {
	t.Parallel()
	succeed(t, newJob(t, "parent", 3, three...).startAll(3)...)
	succeed(t, launch(t, "own socket", []string{"PMI_RANK=1", "PMI_SIZE=2", "ALLFOLD_JOIN_TIMEOUT=2s"}, os.Args[0]))
}

func TestJoinAgain(t *testing.T) {
	t.Parallel()
	succeed(t, newJob(t, "again", 3, three...).startAll(3)...)
}

func TestJoinThatNobodyElseIsIn(t *testing.T) {
	t.Parallel()
	failWith(t, "its ranks must Close and Join again", testkit.Numbered(2, func(rank int) *process {
		return newJob(t, "count", 3, "ALLFOLD_JOIN_TIMEOUT=1s").start(rank)
	})...)
}

func TestUnknownVariablesUnderDebug(t *testing.T) {
	t.Parallel()
	for debug, want := range map[string]int{"on": 1, "off": 0} {
		p := launch(t, "count", []string{"TEST_SIZE=1", "ALLFOLD_TRANSPROT=tcp", "ALLFOLD_DEBUG=" + debug}, os.Args[0])
		succeed(t, p)
		if strings.Count(p.output.String(), "unknown variable name=ALLFOLD_TRANSPROT") != want {
			t.Errorf("ALLFOLD_DEBUG=%s: %s", debug, &p.output)
		}
	}
}

func TestWithRendezvous(t *testing.T) {
	t.Setenv("ALLFOLD_SIZE", "many")
	t.Setenv("PMI_FD", "0")
	t.Setenv("TEST_SIZE", "3")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var ranks sync.WaitGroup
	address := freeAddress()
	for rank := range 3 {
		ranks.Go(func() {
			if err := joined(countRanks, coll.WithRendezvous(rank, 3, " "+address, "secret"))(ctx); err != nil {
				t.Errorf("rank %d: %v", rank, err)
			}
		})
	}
	ranks.Wait()
	t.Setenv("TEST_SIZE", "1")
	if err := joined(countRanks, coll.WithRendezvous(0, 1, "", ""))(ctx); err != nil {
		t.Error(err)
	}
	for want, option := range map[string]coll.WorldOption{
		"size is 0":         coll.WithRendezvous(0, 0, address, "secret"),
		"size is 1048577":   coll.WithRendezvous(0, 1<<20+1, address, "secret"),
		"rank is -1":        coll.WithRendezvous(-1, 2, address, "secret"),
		"rank is 2":         coll.WithRendezvous(2, 2, address, "secret"),
		`addr is "host"`:    coll.WithRendezvous(1, 2, "host", "secret"),
		`addr is ":0"`:      coll.WithRendezvous(0, 2, ":0", "secret"),
		`addr is ":70000"`:  coll.WithRendezvous(0, 2, ":70000", "secret"),
		"token has 6 bytes": coll.WithRendezvous(0, 2, ":7000", "secret"),
		"token is empty":    coll.WithRendezvous(1, 2, address, " "),
	} {
		if _, err := coll.Join(ctx, option); !errors.Is(err, coll.ErrArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
