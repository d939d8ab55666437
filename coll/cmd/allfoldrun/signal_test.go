//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// The rank is a script with a child, and both must end.
func TestFatalSignals(t *testing.T) {
	t.Parallel()
	for sig, want := range map[syscall.Signal]string{
		syscall.SIGTERM: "exit status 143",
		syscall.SIGUSR1: "exit status 138",
		syscall.SIGINT:  "signal: interrupt",
		syscall.SIGKILL: "signal: killed",
	} {
		if ignored(sig) { // as under a shell that has started the tests in the background
			continue
		}
		// Rank 0 is the one to watch: it was set up in full before rank 1 was started.
		cmd, out := background(t, `exec allfoldrun -n 2 -max-restarts 1 sh -c '[ $ALLFOLD_RANK = 1 ] || { sleep 100 & }; echo ready $ALLFOLD_RANK; exec sleep 100'`)
		out.expect("ready 0\n", "ready 1\n")
		cmd.Process.Signal(sig)
		rest := out.rest()
		cmd.Wait()
		if cmd.ProcessState.String() != want || rest != "" {
			t.Errorf("%v: got %v and %q, want %s and no output", sig, cmd.ProcessState, rest, want)
		}
	}
}

func TestHandledSignals(t *testing.T) {
	t.Parallel()
	cmd, out := background(t, `exec allfoldrun -n 2 sh -c '
		for s in USR1 USR2 ALRM WINCH; do trap "echo $s $ALLFOLD_RANK" $s; done
		trap "[ $ALLFOLD_RANK = 0 ] || exit 3; sleep 4; echo checkpoint; exit" TERM
		echo ready $ALLFOLD_RANK
		while :; do sleep 0.05; done 2>/dev/null'`)
	out.expect("ready 0", "ready 1")
	for _, name := range []string{"USR1", "USR2", "ALRM", "WINCH"} {
		cmd.Process.Signal(unix.SignalNum("SIG" + name))
		out.expect(name+" 0", name+" 1")
	}
	cmd.Process.Signal(syscall.SIGTERM)
	out.expect("checkpoint") // later than the grace period after rank 1 has failed
	cmd.Wait()
	if cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("got %v, want exit status 3", cmd.ProcessState)
	}
}

// This is how timeout(1) ends a program that may be stopped.
func TestStoppedRank(t *testing.T) {
	t.Parallel()
	cmd, out := background(t, `exec allfoldrun -n 1 sh -c '{ until grep -q ") T " /proc/$$/stat; do sleep 0.01; done; echo stopped; } & kill -STOP $$; sleep 100'`)
	out.expect("stopped")
	cmd.Process.Signal(syscall.SIGTERM)
	cmd.Process.Signal(syscall.SIGCONT)
	cmd.Wait()
	if cmd.ProcessState.ExitCode() != 143 {
		t.Errorf("got %v, want exit status 143", cmd.ProcessState)
	}
}

func TestSecondSignal(t *testing.T) {
	check(t, scenario{"ends a rank that ignores it", `allfoldrun -n 2 sh -c '
		[ $ALLFOLD_RANK = 0 ] || { echo $$ >pid; exec sleep 100; }
		trap "" TERM
		until [ -s pid ]; do sleep 0.01; done
		kill $PPID
		while [ -d /proc/$(cat pid) ]; do sleep 0.01; done
		kill $PPID
		sleep 100'`, 143, "", "rank 0: signal: killed"})
}

func TestIgnoredSignals(t *testing.T) {
	var scenarios []scenario
	for prefix, name := range map[string]string{"nohup": "HUP", `trap "" INT;`: "INT", `trap "" TSTP;`: "TSTP"} {
		script := fmt.Sprintf(`%s allfoldrun -n 2 sh -c 'kill -%s $PPID $$; sleep 0.2; echo on'`, prefix, name)
		scenarios = append(scenarios, scenario{prefix, script, 0, "on\non\n", ""})
	}
	check(t, scenarios...)
}

// The kernel gives the first process of a PID namespace no signal that it does not handle.
func TestSignalsToAContainersFirstProcess(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM} {
		if ignored(sig) {
			continue
		}
		cmd := shell(t, `ulimit -c 0; exec allfoldrun -n 2 sh -c '[ $ALLFOLD_RANK = 0 ] || kill -$0 1; exec sleep 100' `+fmt.Sprint(int(sig)))
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID}
		output, err := cmd.CombinedOutput()
		if errors.Is(err, syscall.EPERM) && os.Getenv("CI") == "" {
			t.Skip("PID namespaces need root")
		}
		if want := 128 + int(sig); cmd.ProcessState.ExitCode() != want || len(output) > 0 {
			t.Errorf("%v: got %v and %q, want exit status %d and no output", sig, err, output, want)
		}
	}
}
