//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// Only a terminal's foreground group may read it or change its modes, and only that group gets the signals
// of its keys. It is the launcher's until the kernel stops a rank for touching the terminal. The launcher
// then lends it to that rank's group, and puts a relay there to learn of Ctrl-C and Ctrl-Z. So it never
// reads input itself, and a program that leaves the terminal alone leaves it to the rest of its pipeline.

// relayName is the argument 0 under which this program is a relay.
const relayName = "allfoldrun-relay"

// A relay is a process that makes its group the foreground, continues it, and waits for a signal from
// the terminal or the end of its input. It then gives the terminal back, and exits with 128 plus the signal.
type relay struct {
	pid, group int
	input      io.Closer
}

func ownGroup() int {
	group, _ := unix.Getpgid(0)
	return group
}

func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	group, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && group == ownGroup()
}

func (s *supervisor) lendTerminal(group int) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	cmd := &exec.Cmd{Path: self, Args: []string{relayName, strconv.Itoa(ownGroup())}, Stdin: r, SysProcAttr: &syscall.SysProcAttr{Setpgid: true, Pgid: group}}
	if err := cmd.Start(); err != nil {
		w.Close()
		return err
	}
	s.relay = &relay{cmd.Process.Pid, group, w}
	return cmd.Process.Release()
}

// reclaimTerminal ends the relay, if there is one. A rank that still wants the terminal stops again.
func (s *supervisor) reclaimTerminal() {
	if s.relay == nil {
		return
	}
	s.relay.input.Close()
	for {
		var status syscall.WaitStatus
		switch _, err := syscall.Wait4(s.relay.pid, &status, syscall.WUNTRACED, nil); {
		case err == syscall.EINTR:
		case status.Stopped():
			syscall.Kill(s.relay.pid, syscall.SIGCONT)
		default:
			s.relayEnded(status)
			return
		}
	}
}

// relayEnded sends the terminal's signal to those that would have had it: the other ranks, and the
// launcher's own group, which holds its pipeline or the script that runs it.
func (s *supervisor) relayEnded(status syscall.WaitStatus) {
	group := s.relay.group
	s.relay.input.Close()
	s.relay = nil
	if status.Exited() && status.ExitStatus() > statusSignal {
		sig := syscall.Signal(status.ExitStatus() - statusSignal)
		s.forwardExcept(group, sig)
		s.echo = sig
		syscall.Kill(0, sig)
	}
}

// relayIfAsked does not return in a process that lendTerminal has started.
func relayIfAsked() {
	if os.Args[0] != relayName || len(os.Args) != 2 {
		return
	}
	typed, dismissed := make(chan os.Signal, 1), make(chan struct{})
	signal.Ignore(syscall.SIGTTOU, syscall.SIGTTIN, syscall.SIGTERM)
	notifyUnlessIgnored(typed, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTSTP, syscall.SIGHUP)
	launcher, _ := strconv.Atoi(os.Args[1])
	tty, _ := unix.Open("/dev/tty", unix.O_RDONLY, 0) // if it has hung up, the rank finds that out for itself
	pass := func(from, to int) {
		if group, _ := unix.IoctlGetInt(tty, unix.TIOCGPGRP); group == from {
			unix.IoctlSetPointerInt(tty, unix.TIOCSPGRP, to)
		}
	}
	pass(launcher, ownGroup())
	syscall.Kill(0, syscall.SIGCONT)
	go func() {
		io.Copy(io.Discard, os.Stdin)
		close(dismissed)
	}()
	var sig os.Signal
	select {
	case sig = <-typed:
	case <-dismissed:
		signal.Stop(typed) // this thread has taken any pending signal by now, and Stop waits for its delivery
		if len(typed) > 0 {
			sig = <-typed
		}
	}
	pass(ownGroup(), launcher)
	status := 0
	if sig != nil {
		status = statusSignal + int(sig.(syscall.Signal))
	}
	syscall.Exit(status) // os.Exit would linger under the race detector, with the launcher waiting
}
