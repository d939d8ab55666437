//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

// patience bounds every wait. Only a failing test uses it up.
const patience = 30 * time.Second

// TestMain makes this binary the launcher or a rank, by the name under which PATH leads to it.
func TestMain(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case "allfoldrun", relayName:
		main()
	case "rank":
		run := sumRanks
		if name := os.Getenv("PROGRAM"); name != "" {
			run = programs[name]
		}
		if err := run(context.Background()); err != nil {
			log.Fatal(err)
		}
		return
	}
	self, selfErr := os.Executable()
	bin, dirErr := os.MkdirTemp("", "bin")
	if err := errors.Join(selfErr, dirErr, os.Symlink(self, bin+"/allfoldrun"), os.Symlink(self, bin+"/rank")); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(bin)
	os.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	os.Setenv("TMPDIR", bin) // for what a killed launcher leaves
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	m.Run()
}

// sumRanks follows the recipe for replacing a rank. Rank $VICTIM dies after Join, in its first $DEATHS lives.
func sumRanks(ctx context.Context) error {
	for {
		c, err := coll.Join(ctx)
		if err == nil {
			if os.Getenv("VICTIM") == fmt.Sprint(c.Rank()) && count("ALLFOLD_RESTART_COUNT") < count("DEATHS") {
				os.Exit(9)
			}
			var sum int
			sum, err = coll.AllreduceValue(ctx, c, c.Rank(), kernels.Sum[int]())
			if err == nil && c.Rank() == 0 {
				fmt.Println("sum", sum, "of", c.Size())
			}
			err = errors.Join(err, c.Close())
		}
		if !errors.Is(err, coll.ErrPeerLost) || os.Getenv("NO_LOOP") != "" {
			return err
		}
	}
}

// shell returns a command that runs a script in a directory of its own.
func shell(t *testing.T, script string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", "-c", script)
	cmd.Dir, cmd.WaitDelay = t.TempDir(), patience
	return cmd
}

// A scenario is a script, with its exit status, its output's lines in any order, and part of its errors.
type scenario struct {
	name, script string
	status       int
	output       string
	errors       string // if empty, there must be none
}

// check waits for every process that holds the output, and so also shows that none is left.
func check(t *testing.T, scenarios ...scenario) {
	var runs []func(*testing.T)
	for _, s := range scenarios {
		var stdout, stderr bytes.Buffer
		cmd := shell(t, s.script)
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		if err := cmd.Start(); err != nil { // all at once, since several sit out the grace period
			t.Fatal(err)
		}
		runs = append(runs, func(t *testing.T) {
			if err := cmd.Wait(); errors.Is(err, exec.ErrWaitDelay) {
				t.Error("a process is left")
			}
			output := strings.Join(slices.Sorted(strings.Lines(stdout.String())), "")
			if cmd.ProcessState.ExitCode() != s.status || output != s.output || !strings.Contains(stderr.String(), s.errors) || s.errors == "" && stderr.Len() > 0 {
				t.Errorf("%s\ngot  %v, output %q, errors %q\nwant status %d, output %q, errors %q", s.script, cmd.ProcessState, output, &stderr, s.status, s.output, s.errors)
			}
		})
	}
	t.Parallel()
	for i, run := range runs {
		t.Run(scenarios[i].name, run)
	}
}

// A transcript reads a command's output piece by piece.
type transcript struct {
	*testing.T
	file   *os.File
	unread string
}

// expect consumes the output up to the last of some texts, which may come in any order.
func (t *transcript) expect(texts ...string) {
	t.Helper()
	t.file.SetReadDeadline(time.Now().Add(patience))
	end, buffer := 0, make([]byte, 4096)
	for _, text := range texts {
		for !strings.Contains(t.unread, text) {
			n, err := t.file.Read(buffer)
			t.unread += string(buffer[:n])
			if err != nil {
				t.Fatalf("%v before %q, after %q", err, text, t.unread)
			}
		}
		end = max(end, strings.Index(t.unread, text)+len(text))
	}
	t.unread = t.unread[end:]
}

// rest returns what is left once no process holds the output.
func (t *transcript) rest() string {
	t.Helper()
	t.file.SetReadDeadline(time.Now().Add(patience))
	rest, err := io.ReadAll(t.file)
	if err != nil {
		t.Fatalf("%v: a process is left, after %q", err, rest)
	}
	return t.unread + string(rest)
}

// background starts a script whose output and errors go to a transcript.
func background(t *testing.T, script string) (*exec.Cmd, *transcript) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	t.Cleanup(func() { r.Close() })
	cmd := shell(t, script)
	cmd.Stdout, cmd.Stderr = w, w
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return cmd, &transcript{T: t, file: r}
}
