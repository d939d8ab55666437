//go:build linux

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestMain(m *testing.M) {
	if os.Getenv("TEST_LAUNCHER") != "" {
		main()
	}
	os.Exit(m.Run())
}

func launcher(flags, script string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], append(strings.Fields(flags), "sh", "-c", script)...)
	cmd.Env = append(os.Environ(), "TEST_LAUNCHER=1")
	return cmd
}

// Output returns only once every process that holds the pipe is gone, so these also show that none is left.
func TestStatusAndOutput(t *testing.T) {
	for _, test := range []struct {
		flags, script, output string
		status                int
	}{
		{"-n 3", `sleep 600 & [ $ALLFOLD_RANK != 0 ] || { read word; echo $word $ALLFOLD_SIZE; }`, "hello 3\n", 0},
		{"-n 2", `[ $ALLFOLD_RANK = 0 ] || exit 7; sleep 600`, "", 7},
		{"-n 1", `kill -9 $$`, "", 137},
		{"-n 2 -keep-going", `[ $ALLFOLD_RANK = 0 ] || kill -9 $$; sleep 4; echo on`, "on\n", 0},
		{"-n 0", "", "", 2},
		{"-n 2 ./missing", "", "", 127},
	} {
		t.Run(test.flags, func(t *testing.T) {
			t.Parallel()
			cmd := launcher(test.flags, test.script)
			cmd.Stdin = strings.NewReader("hello\n")
			if out, _ := cmd.Output(); string(out) != test.output || cmd.ProcessState.ExitCode() != test.status {
				t.Errorf("got %q and %v, want %q and %d", out, cmd.ProcessState, test.output, test.status)
			}
		})
	}
}

func TestSignals(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGTERM: 143, syscall.SIGKILL: -1} {
		cmd := launcher("-n 1", "echo ready; exec sleep 600")
		out, err := cmd.StdoutPipe()
		if err != nil || cmd.Start() != nil {
			t.Fatal(err)
		}
		bufio.NewReader(out).ReadLine()
		cmd.Process.Signal(signal)
		io.Copy(io.Discard, out)
		if cmd.Wait(); cmd.ProcessState.ExitCode() != status {
			t.Errorf("%v: got %v, want %d", signal, cmd.ProcessState, status)
		}
	}
}
