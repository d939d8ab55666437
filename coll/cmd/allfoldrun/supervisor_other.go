//go:build !unix

package main

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// A supervisor runs the ranks' processes. Without process groups or signals it can only kill them.
type supervisor struct {
	signals   chan os.Signal // for forward
	changed   chan struct{}  // says that reap has work
	forwarded []os.Signal    // each kind once

	processes map[int]*os.Process // by rank
	exits     chan exit
}

func newSupervisor() *supervisor {
	s := &supervisor{signals: make(chan os.Signal, 1), changed: make(chan struct{}), processes: map[int]*os.Process{}, exits: make(chan exit)}
	signal.Notify(s.signals, os.Interrupt)
	return s
}

func (s *supervisor) start(rank int, cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	s.processes[rank] = cmd.Process
	go func() {
		cmd.Wait()
		s.changed <- struct{}{}
		s.exits <- exit{rank, cmd.ProcessState.Sys().(syscall.WaitStatus)}
	}()
	return nil
}

func (s *supervisor) forward(sig os.Signal) {
	s.forwarded = []os.Signal{sig}
	s.kill()
}

func (s *supervisor) kill() {
	for _, process := range s.processes {
		process.Kill()
	}
}

func (s *supervisor) reap() []exit { return []exit{<-s.exits} }

func (s *supervisor) exit(status int) { os.Exit(status) }

func relayIfAsked() {}
