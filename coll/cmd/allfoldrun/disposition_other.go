//go:build unix && !linux

package main

import (
	"os/signal"
	"syscall"
)

func ignored(sig syscall.Signal) bool { return signal.Ignored(sig) }

// stopWith uses SIGSTOP for SIGTSTP, which package signal cannot give back its default action.
func stopWith(target int, sig syscall.Signal) {
	if sig == syscall.SIGTSTP {
		sig = syscall.SIGSTOP
	}
	syscall.Kill(target, sig)
}
