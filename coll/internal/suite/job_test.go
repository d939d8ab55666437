package suite

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/internal/testkit"
)

// programs are what this binary does instead of testing, when TEST_PROGRAM names one.
var programs = map[string]func(context.Context) error{}

func runProgram(name string) (status int) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := programs[name](ctx); err != nil {
		fmt.Println("failed:", err)
		return 1
	}
	return 0
}

// short is testing.Short, also in the ranks of a job, which parse no flags.
func short() bool {
	return os.Getenv("TEST_SHORT") == "true" || os.Getenv("TEST_PROGRAM") == "" && testing.Short()
}

// scaled shortens a loop under -short.
func scaled(n int) int {
	if short() {
		return max(1, n/8)
	}
	return n
}

// joined makes a program of a rank function.
func joined(rank func(context.Context, *coll.Comm) error, more ...coll.WorldOption) func(context.Context) error {
	return func(ctx context.Context) error {
		opts, err := tlsOptions()
		if err != nil {
			return err
		}
		c, err := coll.Join(ctx, append(opts, more...)...)
		if err != nil {
			return err
		}
		return errors.Join(rank(ctx, c), c.Close())
	}
}

// A job starts ranks as processes of this binary.
type job struct {
	testkit.Failer
	env []string
}

var addresses atomic.Uint32

// freeAddress returns a port below those that the kernel hands out, so no connection can take it meanwhile.
func freeAddress() string {
	for {
		address := fmt.Sprint("127.0.0.1:", 20000+(uint32(os.Getpid())*97+addresses.Add(1))%12000)
		if probe, err := net.Listen("tcp", address); err == nil {
			probe.Close()
			return address
		}
	}
}

func newJob(t testkit.Failer, program string, size int, env ...string) job {
	return job{t, slices.Concat(os.Environ(), []string{"TEST_PROGRAM=" + program, fmt.Sprint("ALLFOLD_SIZE=", size), "ALLFOLD_ADDR=" + freeAddress(), "ALLFOLD_TOKEN=" + rand.Text(), fmt.Sprint("TEST_SHORT=", short())}, env)}
}

func (j job) with(env ...string) job { return job{j.Failer, slices.Concat(j.env, env)} }

type process struct {
	*exec.Cmd
	output bytes.Buffer
}

// start runs a rank, perhaps through a command that takes another.
func (j job) start(rank int, through ...string) *process {
	words := append(through, os.Args[0])
	p := &process{Cmd: exec.Command(words[0], words[1:]...)}
	p.Env, p.Stdout, p.Stderr = append(slices.Clip(j.env), fmt.Sprint("ALLFOLD_RANK=", rank)), &p.output, &p.output
	if err := p.Start(); err != nil {
		j.Fatalf("%v", err)
	}
	return p
}

// startAll starts rank 0 last.
func (j job) startAll(size int) []*process {
	ranks := testkit.Numbered(size, func(i int) *process { return j.start(size - 1 - i) })
	slices.Reverse(ranks)
	return ranks
}

func succeed(t *testing.T, ranks ...*process) {
	t.Helper()
	for i, p := range ranks {
		if err := p.Wait(); err != nil {
			t.Errorf("process %d: %v\n%s", i, err, &p.output)
		}
	}
}

func failWith(t *testing.T, text string, ranks ...*process) {
	t.Helper()
	for i, p := range ranks {
		if err := p.Wait(); err == nil || !bytes.Contains(p.output.Bytes(), []byte(text)) {
			t.Errorf("process %d: got %v, want a failure with %q\n%s", i, err, text, &p.output)
		}
	}
}
